"""The HTML report, as a browser shows it."""

import json

import pytest
from browser import Browser
from tools import require


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    opened = Browser(require("chromium", "google-chrome"), tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def show(clpipe, browser):
    """Opens the page of some cases, which must then raise no error and ask for nothing but itself."""

    def open_page(cases, status=0, **run):
        clpipe.write("r.json", json.dumps({"version": 1, "cases": cases, **run}))
        clpipe("report", "r.json", "--html", "r.html", status=status)
        browser.open(clpipe.path / "r.html")
        return browser

    yield open_page
    browser.resize(1200, 900)
    assert browser.seen("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening") == []
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def case(params, status="passed", name="tune", **more):
    values = ",".join(f"{key}={value}" for key, value in params.items())
    return {"id": f"{name}[{values}]" if values else name, "file": "p.yaml", "params": params, "status": status, **more}


def failure(columns, expected, actual, name="tune"):
    rows = len(expected) // columns
    failed = [int(a != b) for a, b in zip(expected, actual, strict=True)]
    preview = dict(columns=columns, rows=rows, width=columns, height=rows, expected=expected, actual=actual)
    check = {"name": "u", "status": "failed", "explanation": ["some differ"], "preview": {**preview, "failed": failed}}
    return case({}, "failed", name, checks=[check])


def column(page, name):
    return page.texts(f"tr.case td:nth-child({page.texts('th').index(name) + 1})")


def sort(page, name):
    page.click("th", page.texts("th").index(name))
    return column(page, name)


@pytest.mark.parametrize(
    "values, ascending, descending",
    [
        ([16, 100, -8, 2], "-8 2 16 100", "100 16 2 -8"),
        ([0.5, "nan", 1e-7, "inf"], "1e-7 0.5 inf nan", "inf 0.5 1e-7 nan"),
        ([2**64 - 1, 2**64 - 2], f"{2**64 - 2} {2**64 - 1}", f"{2**64 - 1} {2**64 - 2}"),
    ],
)
def test_a_click_on_a_heading_sorts_by_value(show, values, ascending, descending):
    page = show([case({"k": k}, records={"drift": value}) for k, value in enumerate(values)])
    assert page.texts("th") == ["status", "k", "drift", "step time", "message"]
    assert sort(page, "drift") == ascending.split()
    assert sort(page, "drift") == descending.split()


def test_the_filter_gives_the_matching_rows_or_a_message(show):
    grid = [(tile, name) for tile in (8, 16, 128) for name in ("float", "float4", "double")]
    page = show([case({"tile": tile, "T": name}, bench={"whole": {"median": tile * 1e-4}}) for tile, name in grid])
    for words, tiles in [
        ("DOUB", "8 16 128"),
        ("tile>8 T=float", "16 128"),
        ("tile=8 T!=float", "8 8"),
        ("tile = 8", "8 8 8"),
        ("TILE==16,t=FLOAT", "16"),
        ("tile=8,128 and T='double'", "8 128"),
        ("tune[tile=16,T=float4]", "16"),
        ("median<2ms T=float", "8 16"),
        ("Median >= 900 us, T=float", "16 128"),
        ("median=1.6ms", "16 16 16"),
    ]:
        page.type("input", words)
        assert (column(page, "tile"), page.texts(".complaint")) == (tiles.split(), []), words
    for words, says in [
        ("half", "No case matches"),
        ("tiel=8", "no column 'tiel'. The columns are status, tile, T,"),
        ("tile=", "needs a value"),
        ("=8", "needs a column's name"),
        ("tile=>8", "'=>' is no comparison"),
        ("tile<big", "takes a number"),
        ("median<2", "with its unit"),
        ("T>float", "only = and !="),
        ("tile=8 or tile=16", "name=1,2"),
    ]:
        page.type("input", words)
        assert column(page, "tile") == []
        assert says in page.texts(".complaint")[0]


def test_typing_in_the_filter_moves_nothing(show):
    page = show([case({"n": n**3}, name=name) for name in ("a", "b") for n in range(40)])
    places = (
        "Array.from(document.querySelectorAll('input, th'), (e) => e.getBoundingClientRect()).map((b) => [b.x, b.y])"
    )
    for index in (1, 0):
        page.click("input", index)
        before = page.evaluate(places)
        for letter in "n=8":
            page.call("Input.insertText", text=letter)
            assert page.evaluate(places) == before
    assert len(page.texts("tr.case")) == 2


def broken_run():
    """Four pipelines that go wrong in different ways on two devices, one of them 48 times."""

    def differing(count):
        return [
            {"name": "u", "file": "p.yaml", "line": 9, "status": "failed", "explanation": [f"{count} of 64 differ"]}
        ]

    cases = []
    for device in ("cpu", "gpu"):
        for bug, w in [(bug, w) for bug in (0, 1) for w in range(24)]:
            wrong = {"status": "failed", "checks": differing(w + 1)} if bug else {}
            cases.append(case({"BUG": bug, "w": w}, name="stencil", device=device, **wrong))
        crash = {"status": "error", "fault": "run", "message": "crashed with SIGSEGV"} if device == "gpu" else {}
        cases.append(case({}, name="wild", device=device, **crash))
        cases.append(case({"n": 1}, "xfailed", "known", device=device, checks=differing(1)))
        cases.append(case({"n": 2}, "failed", "known", device=device, message="it passed, but has xfail"))
    return [*cases, case({}, "error", "typo", message="unknown key 'stpes'")]


@pytest.mark.parametrize("width", [1200, 400])
def test_the_first_screen_names_each_broken_pipeline_and_its_cause(show, browser, width):
    browser.resize(width, 700)
    page = show(broken_run(), status=2, errors=[{"text": "disk full"}])
    assert page.texts("#overview h3") == ["stencil", "wild", "known", "typo"]
    assert page.texts("#overview .status")[:6] == [
        "48 failed",
        "48 passed",
        "1 error",
        "1 passed",
        "2 failed",
        "2 xfailed",
    ]
    assert page.texts(".cause") == [
        "48 casesBUG=1check 'u': 1 of 64 differ",
        "1 casedevice=gpucrashed with SIGSEGV",
        "2 casesn=2it passed, but has xfail",
        "1 caseunknown key 'stpes'",
    ]
    assert page.evaluate("document.querySelector('#overview').getBoundingClientRect().bottom") < 700
    page.click(".cause", 3)
    assert page.evaluate("document.activeElement.parentNode.open && document.activeElement.textContent").startswith(
        "errortypo"
    )
    page.click(".alike summary")
    page.evaluate("document.querySelector('.alike').ontoggle()")
    assert page.texts(".alike .more") == ["Show more (37 left)"]


def test_a_narrow_window_shows_everything_at_a_readable_size(show, browser):
    browser.resize(400, 700)
    wide = {f"long_parameter_{k}": k for k in range(6)}
    timed = [case({**wide, "n": n}, bench={"whole": {"median": 1}}, rerun="clpipe run " + "x" * 200) for n in (1, 2)]
    page = show([failure(4, [1, 2, 3, 4], [1, 2, 0, 4], "a"), failure(2, [1, 2, 3, 4], [0] * 4, "b"), *timed], status=1)
    page.evaluate("document.querySelectorAll('.cases')[1].querySelector('tr.case').click()")
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    boxes = "Array.from(document.querySelectorAll('{}'), (e) => e.getBoundingClientRect().toJSON())".format
    assert all(box["right"] <= 400 for box in page.evaluate(boxes("code, .drawing, .bars .number")))
    assert min(box["width"] for box in page.evaluate(boxes(".drawing"))) > 250
    assert min(box["height"] for box in page.evaluate(boxes(".plot .ends span"))) > 10


def test_the_keyboard_reaches_maps_and_rerun_commands(show):
    page = show([{**failure(3, list(range(9)), [0, -1, 2, 3, 4, 5, 6, 7, -8]), "rerun": "clpipe run p.yaml"}], status=1)
    page.press("Tab", "Enter", "Tab")
    assert page.texts(".readout") == ["row 0, column 1: expected 1, got -1 (failed)"]
    page.press("ArrowDown")
    assert page.texts(".readout") == ["row 1, column 1: expected 4, got 4 (passed)"]
    page.press("n")
    assert page.texts(".readout") == ["row 2, column 2: expected 8, got -8 (failed)"]
    page.press("Tab", "Tab", "Tab")
    assert page.evaluate("String(getSelection())") == "clpipe run p.yaml"
    page.evaluate("document.querySelector('tr.case').focus()")
    page.press("Enter")
    assert len(page.texts("tr.detail code")) == 1


def test_failures_come_first(show):
    errors = [{"text": "disk full", "rendered": "error: disk full\n"}]
    page = show([case({"n": 1}), case({"n": 2}, "failed"), case({"n": 3}, "skipped")], status=3, errors=errors)
    assert page.texts("h1")[0].startswith("1 passed, 1 failed, 1 skipped")
    assert page.texts("header pre") == ["error: disk full\n"]
    assert page.texts("h2") == ["Failures", "Cases"]
    assert page.texts("summary b") == ["tune[n=2]"]
    assert column(page, "n") == ["2", "1", "3"]


def test_a_heat_map_marks_exactly_the_wrong_cells(show):
    expected = list(range(9))
    page = show([failure(3, expected, ["nan", 1, 2, 3, 4.001, 5, 6, 7, -1e30])], status=1)
    assert page.texts("figcaption") == ["expected", "actual", "actual − expected"]
    pixels = page.evaluate("[...document.querySelectorAll('canvas')[2].getContext('2d').getImageData(0, 0, 3, 3).data]")
    assert [k for k in range(9) if max(pixels[4 * k : 4 * k + 3]) - min(pixels[4 * k : 4 * k + 3]) > 40] == [0, 4, 8]
    page.point("canvas", 1)
    assert page.texts(".readout") == ["row 1, column 1: expected 4, got 4.001 (failed)"]


def test_a_plot_marks_each_run_of_wrong_cells(show):
    page = show([failure(6, [1, 2, 3, 4, 5, 6], [0, 0, 3, 4, "inf", 6])], status=1)
    assert len(page.texts("figure:first-of-type svg .band")) == 2
    assert "NaN" not in page.evaluate("Array.from(document.querySelectorAll('svg'), (e) => e.outerHTML).join()")


def test_timings_are_ranked_and_drawn_to_scale(show):
    page = show([case({"tile": k}, bench={"whole": {"median": time}}) for k, time in enumerate([2e-3, 4e-3, 1e-3])])
    assert page.texts(".bars .label") == ["tile=2", "tile=0", "tile=1"]
    widths = page.evaluate("Array.from(document.querySelectorAll('.bar'), (e) => e.getBoundingClientRect().width)")
    assert [round(width / widths[0], 1) for width in widths] == [1, 2, 4]
    assert sort(page, "median") == ["1.00 ms", "2.00 ms", "4.00 ms"]


@pytest.mark.parametrize("text", ["</script><img src=x onerror=alert(1)>", "<!--<script>", "&lt;\"'\\ é", "__proto__"])
def test_users_text_stays_text(show, text):
    check = {"name": text, "status": "failed", "explanation": [text]}
    shared = dict(name=text, checks=[check], message=text, output=text, device=text, rerun=text)
    page = show([case({text: text}, "failed", **shared), case({text: "b"}, **shared)], status=1)
    assert page.texts("h3") == [text, text]
    assert column(page, text) == [text, "b"]
    assert page.texts("details pre") == [text, text]
    assert page.texts("img") == []


def test_ten_thousand_cases_are_drawn_a_part_at_a_time(show):
    page = show([case({"n": n}, "failed" if n % 2 else "passed") for n in range(10_000)], status=1)
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    assert sort(page, "n")[0] == "0"
    assert sort(page, "n")[0] == "9999"
    page.click(".cases .more")
    assert column(page, "n") == [str(n) for n in range(9999, 9899, -1)]
    page.click("tr.case")
    assert "n = 9999" in page.texts("tr.detail")[0]


def test_real_failures_show_their_elements_and_conditions(clpipe, browser):
    pipeline = """
        memory:
          u: {type: int, shape: [3, 5, 5], init: 2 ** 24 + i + (i == 37)}
          v: {type: float2, shape: [200, 200], init: 0.1 + (i == 100 * 200 + 101 and lane == 1)}
        verify:
          - {buffer: u, equals: 2 ** 24 + i}
          - {buffer: "u[1, 1:4, 1:4]", equals: 2 ** 24 + i}
          - {buffer: v, equals: 0.1}
          - {name: small, assert: max(u) - min(u) < 10}
    """
    clpipe.run_text(pipeline, "--html", "r.html", status=1)
    browser.open(clpipe.path / "r.html")
    browser.point("canvas", 0)
    browser.point("canvas", 3)
    browser.evaluate("document.querySelectorAll('.drawing')[6].focus()")
    assert browser.texts(".readout") == [
        "u[1, 2, 2]: expected 16777253, got 16777254 (failed)",
        "u[1, 2, 2]: expected 16777253, got 16777254 (failed)",
        "v[100, 101].y: expected 0.1, got 1.1 (failed)",
    ]
    assert "3 planes are stacked" in browser.texts(".check")[0]
    assert "the assertion is false: max(u) - min(u) < 10\nmax(u) - min(u) is 74" in browser.texts(".check")[3]


def test_a_run_with_no_case(show):
    assert len(show([], status=4).texts("h1")) == 1


def test_a_search_plots_its_progress_and_each_axis(show):
    cases = [case({"x": 1, "y": 1}, aim=5), case({"x": 2, "y": 1}, "failed"), case({"x": 2, "y": 2}, aim=3)]
    leaders = [{"id": cases[k]["id"], "position": k} for k in (2, 0)]
    page = show(cases, status=1, searches=[{"aim": "cost", "tries": 3, "leaders": leaders, "flags": "-p x=2 -p y=2"}])
    assert "Best: 3 " in page.texts("b")
    assert page.texts(".axes figcaption") == ["x", "y"]
    assert page.texts("circle.winner") == ["tune[x=2,y=2]: 3"] * 3
    assert page.texts("circle.lost") == ["tune[x=2,y=1]: failed"] * 3
    assert len(page.texts("path.best")) == 1


def test_appended_tables_are_plotted(show):
    table = {"path": "<b>.csv", "columns": ["t", "residual", "mass"], "rows": 3}
    table["values"] = [0, 1, 5, 1, 1e-3, "nan", 2, 1e-6, 5]
    page = show([case({}, "failed", tables=[table, {"path": "empty.csv", "columns": ["a"]}])], status=1)
    assert page.texts(".failure h4") == ["<b>.csv", "empty.csv"]
    assert page.texts(".failure figcaption") == ["residual by t, logarithmic", "mass by t"]

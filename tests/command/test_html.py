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


def test_the_filter_takes_text_and_comparisons(show):
    page = show([case({"tile": tile, "T": name}) for tile in (8, 16, 128) for name in ("float", "float4", "double")])
    for words, tiles in [("DOUB", "8 16 128"), ("tile>8 T=float", "16 128"), ("tile=8 T!=float", "8 8"), ("half", "")]:
        page.type("input", words)
        assert column(page, "tile") == tiles.split()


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
    assert "[1, 1] of the region: expected 4, actual 4.001, failed" in page.texts(".readout")[0]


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
    assert page.texts("h3") == [text]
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


def test_a_real_failure_is_pictured(clpipe, browser):
    pipeline = """
        memory: {u: {type: int, shape: [5, 5], init: i + (i == 12)}}
        verify: [{buffer: u, equals: i}]
    """
    clpipe.run_text(pipeline, "--html", "r.html", status=1)
    browser.open(clpipe.path / "r.html")
    browser.point("canvas", 2)
    assert "[2, 2] of the region: expected 12, actual 13, failed" in browser.texts(".readout")[0]


def test_a_run_with_no_case(show):
    assert len(show([], status=4).texts("h1")) == 1

// A sortable, filterable table of cases. A column has a `name`, the `text` of each case, and for numbers
// the `value` of each. Only the rows on show are in the document.

const statusOrder = ["error", "failed", "not_run", "xfailed", "unchecked", "passed", "skipped"];
const textOrder = new Intl.Collator("en", {numeric: true});

/** A column for each name in the cases' `params` or `records`. */
function valueColumns(cases, field) {
  const names = new Set(cases.flatMap((item) => item[field].map(([name]) => name)));
  return Array.from(names, (name) => {
    const exact = (item) => item[field].find(([own]) => own === name)?.[1] ?? "";
    const column = {name, text: exact, record: field === "records"};
    if (!cases.every((item) => exact(item) === "" || parseNumber(exact(item)) !== undefined)) return column;
    const value = (item) => parseNumber(exact(item));
    const rounded = (item) => (/[.e]/.test(exact(item)) ? brief(value(item), 6) : exact(item));
    return {...column, value, exact, text: column.record ? rounded : exact};
  });
}

function timeColumn(name, value) {
  return {name, value, isTime: true, text: (item) => (value(item) === undefined ? "" : duration(value(item)))};
}

function columnsOf(cases, withIds) {
  const params = valueColumns(cases, "params");
  const timed = cases.some((item) => item.bench);
  return [
    {name: "status", text: statusOf, rank: (item) => statusOrder.indexOf(statusOf(item)), draw: statusLabel},
    withIds || params.length === 0 ? {name: "case", text: (item) => item.id} : params,
    new Set(cases.map((item) => item.device).filter(Boolean)).size > 1 ? {name: "device", text: (item) => item.device} : [],
    valueColumns(cases, "records"),
    timed ? [timeColumn("median", (item) => item.bench?.median), timeColumn("spread", (item) => item.bench?.spread)]
          : timeColumn("step time", (item) => item.seconds || undefined),
    {name: "message", text: (item) => item.message, wide: true},
  ].flat();
}

/** Empty cells and NaNs come last in either direction. Ties keep their order. */
function sortedBy(cases, column, sign) {
  const number = column.rank ?? column.value;
  const keyed = cases.map((item) => ({item, key: (number ?? column.text)(item)}));
  const missing = ({key}) => key === undefined || key === "" || Number.isNaN(key);
  // Integers past 2^53 may differ only in their text.
  const exactOrder = (a, b) => (column.exact ? Math.sign(a.key) * textOrder.compare(column.exact(a.item), column.exact(b.item)) : 0);
  const order = (a, b) => (!number ? textOrder.compare(a.key, b.key) : a.key === b.key ? exactOrder(a, b) : a.key - b.key);
  keyed.sort((a, b) => (missing(a) || missing(b) ? missing(a) - missing(b) : sign * order(a, b)));
  return keyed.map(({item}) => item);
}

const cellClass = (column) => (column.value ? "number" : column.wide ? "wide" : "");

function caseRow(item, columns) {
  let detail = null;
  const toggle = () => {
    detail ??= html("tr.detail", {}, html("td", {colspan: columns.length}, caseDetails(item)));
    row.setAttribute("aria-expanded", !detail.isConnected);
    if (detail.isConnected) detail.remove();
    else row.after(detail);
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    toggle();
  };
  const row = html("tr.case", {tabindex: 0, "aria-expanded": false, onclick: toggle, onkeydown},
                   columns.map((column) => html(`td.${cellClass(column)}`, {}, (column.draw ?? String)(column.text(item)))));
  return row;
}

function caseTable(group) {
  const columns = columnsOf(group.cases, group.mixed);
  // Where the cases are listed by id, their params have no column but can still be filtered by.
  const filtered = group.mixed ? columns.concat(valueColumns(group.cases, "params")) : columns;
  const [body, footer, count] = [html("tbody"), html("div", {"aria-live": "polite"}), faint()];
  const filter = html("input", {type: "search", placeholder: "Filter: text, name=value, name>8", "aria-label": "Filter",
                                oninput: () => { holdStill(); draw(); }});
  let cases = sortedBy(group.cases, {rank: (item) => Number(!isFailure(item))}, 1);

  /** Keeps the card and its columns from shrinking with fewer rows, which would move the page. */
  function holdStill() {
    const widths = headers.map((header) => header.getBoundingClientRect().width);
    card.style.minHeight = `${card.getBoundingClientRect().height}px`;
    headers.forEach((header, k) => { if (!columns[k].wide) header.style.minWidth = `${widths[k]}px`; });
  }

  function draw() {
    let [kept, complaint] = [[], "No case matches."];
    try {
      const tests = filterTests(filter.value, filtered);
      kept = cases.filter((item) => tests.every((test) => test(item)));
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      complaint = error.message;
    }
    count.textContent = (filter.value ? `${kept.length.toLocaleString("en")} of ` : "") + counted(cases.length, "case");
    const more = paged(body, kept, 50, (item) => caseRow(item, columns));
    footer.replaceChildren(kept.length > 0 ? more : html("p.complaint", {}, complaint));
  }

  const headers = columns.map((column) => html(`th.${cellClass(column)}.${column.record ? "record" : ""}`, {
    onclick: ({currentTarget: header}) => {
      const descending = header.getAttribute("aria-sort") === "ascending";
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      cases = sortedBy(cases, column, descending ? -1 : 1);
      draw();
    },
  }, html("button", {}, column.name)));

  const card = html("section.card.cases", {}, html("div.line", {}, html("h3", {}, group.name), faint(group.place)),
                    html("div.filter", {}, filter, count),
                    html("div.scroll", {}, html("table", {}, html("thead", {}, html("tr", {}, headers)), body)), footer);
  draw();
  return card;
}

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
  return {name, value, text: (item) => (value(item) === undefined ? "" : duration(value(item)))};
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

/** A word is `column=value`, a comparison such as `tile>8`, or text to look for anywhere in the row. */
function wordTest(word, columns) {
  const [, name, relation, wanted] = word.match(/^([^<>=!]+)(<=|>=|!=|=|<|>)(.+)$/) ?? [];
  const column = columns.find((candidate) => candidate.name === name);
  if (!column) {
    const lower = word.toLowerCase();
    return (item) => [item.id, ...columns.map(({text}) => text(item))].some((text) => text.toLowerCase().includes(lower));
  }
  return (item) => {
    const [own, other] = column.value ? [column.value(item), Number(wanted)] : [column.text(item), wanted];
    const equal = column.text(item) === wanted || (own === other && !(Math.abs(own) > Number.MAX_SAFE_INTEGER));
    return {"=": equal, "!=": !equal, "<": own < other, ">": own > other, "<=": own <= other, ">=": own >= other}[relation];
  };
}

const cellClass = (column) => (column.value ? "number" : column.wide ? "wide" : "");

function caseRow(item, columns) {
  let detail = null;
  const toggle = () => {
    detail ??= html("tr.detail", {}, html("td", {colspan: columns.length}, caseDetails(item)));
    if (detail.isConnected) detail.remove();
    else row.after(detail);
  };
  const row = html("tr.case", {tabindex: 0, onclick: toggle, onkeyup: (event) => { if (event.key === "Enter") toggle(); }},
                   columns.map((column) => html(`td.${cellClass(column)}`, {}, (column.draw ?? String)(column.text(item)))));
  return row;
}

function caseTable(group) {
  const columns = columnsOf(group.cases, group.mixed);
  const [body, footer, count] = [html("tbody"), html("div"), faint()];
  const filter = html("input", {type: "search", placeholder: "Filter: text, name=value, name>8", "aria-label": "Filter", oninput: draw});
  let cases = sortedBy(group.cases, {rank: (item) => Number(!isFailure(item))}, 1);

  function draw() {
    const tests = filter.value.split(/\s+/).filter(Boolean).map((word) => wordTest(word, columns));
    const kept = cases.filter((item) => tests.every((test) => test(item)));
    count.textContent = (tests.length > 0 ? `${kept.length.toLocaleString("en")} of ` : "") + counted(cases.length, "case");
    footer.replaceChildren(paged(body, kept, 50, (item) => caseRow(item, columns)));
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

  draw();
  return html("section.card.cases", {}, html("div.line", {}, html("h3", {}, group.name), faint(group.place), count, filter),
              html("div.scroll", {}, html("table", {}, html("thead", {}, html("tr", {}, headers)), body)), footer);
}

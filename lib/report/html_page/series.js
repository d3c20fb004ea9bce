// Plots of the tables that `append` steps wrote: each column over the first, or over the rows.

/** A column that falls through several powers of ten, as a residual does, gets a logarithmic axis. */
function seriesPlot(name, values, along, alongName) {
  const [width, height, left, right, top, bottom] = [540, 170, 70, 530, 8, 148];
  const range = finiteRange(values);
  const isLogarithmic = range[0] > 0 && range[1] > 1e3 * range[0];
  const scaled = isLogarithmic ? Math.log10 : (value) => value;
  const span = finiteRange(along);
  const x = (value) => left + shareOf(value, span) * (right - left);
  const y = (value) => bottom - shareOf(scaled(value), range.map(scaled)) * (bottom - top);

  const finite = values.map(Number.isFinite);
  const points = (first, end) =>
    values.slice(first, end).map((value, k) => `${x(along[first + k]).toFixed(1)} ${y(value).toFixed(1)}`);
  const middle = isLogarithmic ? Math.sqrt(range[0] * range[1]) : (range[0] + range[1]) / 2;
  const levels = [...new Set([range[0], middle, range[1]])].map((value) => [
    svg("line", {class: "grid", x1: left, x2: right, y1: y(value), y2: y(value)}),
    svg("text", {x: left - 6, y: y(value) + 4, "text-anchor": "end"}, brief(value, 3))]);
  const ticks = [...new Set(span)].map((value, k) =>
    svg("text", {x: x(value), y: height - 6, "text-anchor": k === 0 ? "start" : "end"}, brief(value)));
  const gaps = along.filter((_, k) => !finite[k]).map((value) =>
    svg("rect", {x: x(value) - 1.5, y: top, width: 3, height: 5, fill: css(notFiniteColour)}));
  const line = runsOf(finite, (first, end) => `M${points(first, end).join("L")}h0`).join("");
  const dots = values.length <= 64 && runsOf(finite, points).flat().map((at) => `M${at}h0`).join("");

  const caption = `${name} by ${alongName}${isLogarithmic ? ", logarithmic" : ""}`;
  return html("figure", {}, html("figcaption", {}, caption),
              svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption}, levels, ticks, gaps,
                  svg("path", {class: "actual", d: line}), dots && svg("path", {class: "actual dots", d: dots})));
}

function appendedTable(table) {
  const values = table.values ? table.values.split(" ").map(parseNumber) : [];
  const columns = table.columns.map((name, column) =>
    ({name, values: values.filter((_, k) => k % table.columns.length === column)}));
  const first = columns[0]?.values ?? [];
  const rises = columns.length > 1 && first.every((value, k) => Number.isFinite(value) && (k === 0 || value > first[k - 1]));
  // The rows are a power of two apart, and the last one follows them.
  const stride = 2 ** Math.ceil(Math.log2(Math.max(table.rows - 1, 1) / Math.max(first.length - 1, 1)));
  const along = rises ? columns.shift() : {name: "row", values: first.map((_, k) => Math.min(k * stride, table.rows - 1) + 1)};
  const remark = first.length < table.rows ? `, of which ${first.length} are drawn` : "";
  return html("div.check", {},
              html("div.line", {}, html("h4", {}, table.path), faint(counted(table.rows, "row") + remark)),
              first.length > 0 && html("div.series", {}, columns.map((column) =>
                seriesPlot(column.name, column.values, along.values, along.name))));
}

// Pictures of a failed check: heat maps for a 2D region, and line plots for a flat one.

const valueRamp = [[38, 24, 95], [44, 92, 150], [32, 156, 140], [130, 205, 85], [252, 232, 60]];
const differenceRamp = [[20, 60, 170], [110, 165, 235], [240, 240, 240], [245, 140, 100], [175, 15, 25]];
const notFiniteColour = [255, 0, 200];
const css = (colour) => `rgb(${colour.join(",")})`;

function colourAt(ramp, share) {
  const at = Math.min(Math.max(share, 0), 1) * (ramp.length - 1);
  const below = Math.min(Math.floor(at), ramp.length - 2);
  return ramp[below].map((low, channel) => low + (ramp[below + 1][channel] - low) * (at - below));
}

function finiteRange(values) {
  const finite = values.filter(Number.isFinite);
  if (finite.length === 0) return [0, 0];
  return [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
}

const shareOf = (value, [low, high]) => (high > low ? (value - low) / (high - low) : 0.5);

function readCells(preview) {
  const [expected, actual] = [preview.expected, preview.actual].map((text) => text.split(" ").map(parseNumber));
  const failed = Array.from(preview.failed, (digit) => digit === "1");
  const difference = actual.map((value, k) => (Object.is(value, expected[k]) && !failed[k] ? 0 : value - expected[k]));

  // A few wild values must not flatten the picture: past ten times the expected span they are cut off.
  const own = finiteRange(expected);
  const both = finiteRange(expected.concat(actual));
  const span = own[1] - own[0];
  const range = span > 0 && both[1] - both[0] > 10 * span ? own : both;
  return {...preview, expected, actual, failed, difference, range, cut: [both[0] < range[0], both[1] > range[1]]};
}

/** The elements that a cell stands for along one axis: "7" or "8:12". */
function covered(cell, cells, extent) {
  const [first, end] = [cell, cell + 1].map((edge) => Math.ceil((edge * extent) / cells));
  return end - first > 1 ? `${first}:${end}` : String(first);
}

function describeCell(cells, column, row) {
  const k = row * cells.columns + column;
  const along = covered(column, cells.columns, cells.width);
  const place = cells.height > 1 ? `${covered(row, cells.rows, cells.height)}, ${along}` : along;
  return `[${place}] of the region: expected ${brief(cells.expected[k], 7)}, actual ${brief(cells.actual[k], 7)}` +
         (cells.failed[k] ? ", failed" : "");
}

const cellAt = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);
const key = (colour, text) => html("span.key", {}, html("i", {style: `background:${colour}`}), text);

function heatMap(title, cells, colourOf, ramp, [low, high], readout) {
  const shape = Math.min(Math.max(cells.width / cells.height, 0.8), 4);
  const canvas = html("canvas", {
    width: cells.columns, height: cells.rows, style: `aspect-ratio:${shape}`, role: "img", "aria-label": title,
    onmousemove: (event) => readout(cellAt(event.offsetX / canvas.clientWidth, cells.columns),
                                    cellAt(event.offsetY / canvas.clientHeight, cells.rows)),
  });
  const image = new ImageData(cells.columns, cells.rows);
  cells.failed.forEach((_, k) => image.data.set([...colourOf(k), 255], 4 * k));
  canvas.getContext("2d").putImageData(image, 0, 0);

  const ends = (tag, ...labels) => html(tag, {}, labels.map((label) => (label.nodeType ? label : html("span", {}, label))));
  const scale = html("span.ramp", {style: `background:linear-gradient(to right,${ramp.map(css).join(",")})`});
  return html("figure", {}, html("figcaption", {}, title),
              html("div.map", {}, ends("div.ends.down", "0", String(cells.height - 1)), canvas,
                   ends("div.ends", "0", String(cells.width - 1)), ends("div.ends", low, scale, high)));
}

function heatMaps(cells, readout) {
  const colourOf = (values) => (k) =>
    Number.isFinite(values[k]) ? colourAt(valueRamp, shareOf(values[k], cells.range)) : notFiniteColour;
  const labels = cells.range.map((end) => brief(end));
  const cutLabels = labels.map((label, end) => (cells.cut[end] ? `${"≤≥"[end]} ${label}` : label));

  // Every failed cell is clearly coloured, however small its difference is beside the largest.
  const largest = finiteRange(cells.difference.filter((_, k) => cells.failed[k]).map(Math.abs))[1];
  const differenceColour = (k) => {
    const value = cells.difference[k];
    if (!cells.failed[k]) return differenceRamp[2];
    if (!Number.isFinite(value)) return notFiniteColour;
    const strength = 0.3 + 0.7 * (largest > 0 ? Math.abs(value) / largest : 1);
    return colourAt(differenceRamp, 0.5 + (value < 0 ? -strength : strength) / 2);
  };
  const differenceLabels = largest > 0 ? [brief(-largest), `+${brief(largest)}`] : ["below", "above"];
  return html("div.maps", {},
              heatMap("expected", cells, colourOf(cells.expected), valueRamp, labels, readout),
              heatMap("actual", cells, colourOf(cells.actual), valueRamp, cutLabels, readout),
              heatMap("actual − expected", cells, differenceColour, differenceRamp, differenceLabels, readout));
}

/** Calls `draw(first, end)` for each run of indices at which `flags` holds. */
function runsOf(flags, draw) {
  const drawn = [];
  for (let first = flags.indexOf(true), end; first >= 0; first = flags.indexOf(true, end)) {
    for (end = first; flags[end];) ++end;
    drawn.push(draw(first, end));
  }
  return drawn;
}

function linePlot(caption, cells, series, range, height, readout) {
  const [width, left, right, top, bottom] = [1100, 70, 1090, 8, height - 22];
  const x = (cell) => left + (cell / cells.columns) * (right - left);
  const y = (value) => bottom - Math.min(Math.max(shareOf(value, range), 0), 1) * (bottom - top);
  const point = (values, k) => `${x(k + 0.5).toFixed(1)} ${y(values[k]).toFixed(1)}`;
  const strip = (attributes, depth) => (first, end) =>
    svg("rect", {x: x(first), y: top, width: Math.max(x(end) - x(first), 3), height: depth, ...attributes});

  const curves = Object.entries(series).map(([name, values]) => {
    const finite = values.map(Number.isFinite);
    const points = (first, end) => values.slice(first, end).map((_, k) => point(values, first + k));
    const line = runsOf(finite, (first, end) => `M${points(first, end).join("L")}h0`).join("");
    const dots = cells.columns <= 64 && runsOf(finite, points).flat().map((at) => `M${at}h0`).join("");
    return [svg("path", {class: name, d: line}), dots && svg("path", {class: `${name} dots`, d: dots}),
            runsOf(finite.map((is) => !is), strip({fill: css(notFiniteColour)}, 5))];
  });
  const middle = Math.abs(shareOf(0, range) - 0.5) < 0.35 && range[0] < range[1] ? 0 : (range[0] + range[1]) / 2;
  const levels = [...new Set([range[0], middle, range[1]])].map((value) => [
    svg("line", {class: "grid", x1: left, x2: right, y1: y(value), y2: y(value)}),
    svg("text", {x: left - 6, y: y(value) + 4, "text-anchor": "end"}, brief(value))]);
  const ticks = [...new Set([0, 1, 2, 3, 4].map((k) => Math.min(Math.floor((k * cells.width) / 4), cells.width - 1)))]
    .map((index) => svg("text", {x: x(((index + 0.5) / cells.width) * cells.columns), y: height - 6,
                                 "text-anchor": index > 0.9 * cells.width ? "end" : "middle"}, String(index)));

  const plot = svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", onmousemove: (event) => {
    const box = plot.getBoundingClientRect();
    readout(cellAt((((event.clientX - box.left) / box.width) * width - left) / (right - left), cells.columns), 0);
  }}, levels, ticks, runsOf(cells.failed, strip({class: "band"}, bottom - top)), curves);
  return html("figure", {}, html("figcaption", {}, caption), plot);
}

function linePlots(cells, readout) {
  const {expected, actual, difference} = cells;
  const caption = [key("var(--accent)", "expected"), key("var(--second)", "actual"),
                   cells.cut.includes(true) && faint("values beyond the expected range are drawn at its edge")];
  return [linePlot(caption, cells, {expected, actual}, cells.range, 190, readout),
          linePlot(key("var(--bad)", "actual − expected"), cells, {difference}, finiteRange([0, ...difference]), 110, readout)];
}

function picture(preview) {
  if (preview === null) return faint("This page has no room for more pictures. Run this case alone, with --case.");
  const cells = readCells(preview);
  const count = cells.columns * cells.rows;
  if (count === 0) return null;

  const flat = cells.rows === 1;
  const pointed = html("span", {}, count < cells.width * cells.height && "Each point shows the worst element of its block.");
  const readout = (column, row) => { pointed.textContent = describeCell(cells, column, row); };
  return [flat ? linePlots(cells, readout) : heatMaps(cells, readout),
          html("p.readout.faint", {},
               flat ? key("color-mix(in srgb, var(--bad) 18%, transparent)", "failed") : key(css(differenceRamp[2]), "passed"),
               !cells.expected.concat(cells.actual).every(Number.isFinite) && key(css(notFiniteColour), "NaN or infinite"),
               pointed)];
}

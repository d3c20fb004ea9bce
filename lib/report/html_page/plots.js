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
  const texts = [preview.expected, preview.actual].map((text) => text.split(" "));
  const [expected, actual] = texts.map((values) => values.map(parseNumber));
  const failed = Array.from(preview.failed, (digit) => digit === "1");
  const difference = actual.map((value, k) => (Object.is(value, expected[k]) && !failed[k] ? 0 : value - expected[k]));

  // A few wild values must not flatten the picture: past ten times the expected span they are cut off.
  const own = finiteRange(expected);
  const both = finiteRange(expected.concat(actual));
  const span = own[1] - own[0];
  const range = span > 0 && both[1] - both[0] > 10 * span ? own : both;
  return {...preview, texts, expected, actual, failed, difference, range, cut: [both[0] < range[0], both[1] > range[1]]};
}

const key = (colour, text) => html("span.key", {}, html("i", {style: `background:${colour}`}), text);

const ends = (tag, ...labels) => html(tag, {}, labels.map((label) => (label.nodeType ? label : html("span", {}, label))));

function heatMap(title, cells, colourOf, ramp, [low, high], cursor) {
  const shape = Math.min(Math.max(cells.width / cells.height, 0.8), 4);
  const canvas = html("canvas", {width: cells.columns, height: cells.rows, style: `aspect-ratio:${shape}`});
  const image = new ImageData(cells.columns, cells.rows);
  cells.failed.forEach((_, k) => image.data.set([...colourOf(k), 255], 4 * k));
  canvas.getContext("2d").putImageData(image, 0, 0);

  const [first, last] = cornerNames(cells);
  const scale = html("span.ramp", {style: `background:linear-gradient(to right,${ramp.map(css).join(",")})`});
  return html("figure", {}, html("figcaption", {}, title), ends("div.ends", first), cursor.over(canvas, title),
              ends("div.ends", "", last), ends("div.ends", low, scale, high));
}

function heatMaps(cells, cursor) {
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
              heatMap("expected", cells, colourOf(cells.expected), valueRamp, labels, cursor),
              heatMap("actual", cells, colourOf(cells.actual), valueRamp, cutLabels, cursor),
              heatMap("actual − expected", cells, differenceColour, differenceRamp, differenceLabels, cursor));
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

/** The drawing stretches to the page's width. Its labels are outside it, so that they keep their size. */
function linePlot(caption, cells, series, range, height, cursor) {
  const [width, margin] = [1000, 4];
  const x = (cell) => (cell / cells.columns) * width;
  const y = (value) => height - margin - Math.min(Math.max(shareOf(value, range), 0), 1) * (height - 2 * margin);
  const point = (values, k) => `${x(k + 0.5).toFixed(1)} ${y(values[k]).toFixed(1)}`;
  const strip = (attributes, depth) => (first, end) =>
    svg("rect", {x: x(first), width: x(end) - x(first), height: depth, ...attributes});

  const curves = Object.entries(series).map(([name, values]) => {
    const finite = values.map(Number.isFinite);
    const points = (first, end) => values.slice(first, end).map((_, k) => point(values, first + k));
    const line = runsOf(finite, (first, end) => `M${points(first, end).join("L")}h0`).join("");
    const dots = cells.columns <= 64 && runsOf(finite, points).flat().map((at) => `M${at}h0`).join("");
    return [svg("path", {class: name, d: line}), dots && svg("path", {class: `${name} dots`, d: dots}),
            runsOf(finite.map((is) => !is), strip({fill: css(notFiniteColour)}, 5))];
  });
  const zero = range[0] < 0 && range[1] > 0 && svg("line", {class: "grid", x2: width, y1: y(0), y2: y(0)});
  const plot = svg("svg", {viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", height},
                   zero, runsOf(cells.failed, strip({class: "band"}, height)), curves);
  return html("figure", {}, html("figcaption", {}, caption),
              html("div.plot", {}, ends("div.ends.down", brief(range[1]), brief(range[0])),
                   cursor.over(plot, Object.keys(series).join(" and ")), ends("div.ends", ...cornerNames(cells))));
}

function linePlots(cells, cursor) {
  const {expected, actual, difference} = cells;
  const caption = [key("var(--accent)", "expected"), key("var(--second)", "actual"),
                   cells.cut.includes(true) && faint("values beyond the expected range are drawn at its edge")];
  return [linePlot(caption, cells, {expected, actual}, cells.range, 190, cursor),
          linePlot(key("var(--bad)", "actual − expected"), cells, {difference}, finiteRange([0, ...difference]), 110, cursor)];
}

function picture(preview) {
  if (preview === null) return faint("This page has no room for more pictures. Run this case alone, with --case.");
  const cells = readCells(preview);
  const count = cells.columns * cells.rows;
  if (count === 0) return null;

  const flat = cells.rows === 1;
  const cursor = cellCursor(cells);
  return [flat ? linePlots(cells, cursor) : heatMaps(cells, cursor), cursor.readout,
          html("p.faint", {},
               flat ? key("color-mix(in srgb, var(--bad) 18%, transparent)", "failed") : key(css(differenceRamp[2]), "passed"),
               !cells.expected.concat(cells.actual).every(Number.isFinite) && key(css(notFiniteColour), "NaN or infinite"),
               !flat && cells.planes > 1 && `${cells.planes} planes are stacked from top to bottom. `,
               count < cells.width * cells.height && "Each point shows the worst element of its block.")];
}

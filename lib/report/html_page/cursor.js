// Pointing at a cell of a failed check's pictures, with the mouse or the keyboard.

const cellAt = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);

/** `u[1, 2, 3]` for a flat index of the buffer. */
function elementName(cells, index) {
  const coordinates = [];
  for (const extent of [...cells.shape].reverse()) {
    coordinates.unshift(index % extent);
    index = Math.floor(index / extent);
  }
  return `${cells.buffer}[${coordinates.join(", ")}]`;
}

/** The element that cell `k` shows. A result without `indices` tells only where the cell starts in the region. */
function cellName(cells, k) {
  if (cells.indices) return elementName(cells, cells.indices[k]) + (cells.paths[k] ?? "");
  const row = Math.ceil((Math.floor(k / cells.columns) * cells.height) / cells.rows);
  const column = Math.ceil(((k % cells.columns) * cells.width) / cells.columns);
  return cells.height > 1 ? `row ${row}, column ${column}` : `element ${column}`;
}

/** The names of the region's first and last elements. */
function cornerNames(cells) {
  return cells.indices ? [cells.first, cells.last].map((index) => elementName(cells, index))
                       : [0, cells.failed.length - 1].map((k) => cellName(cells, k));
}

function describeCell(cells, k) {
  const [expected, actual] = cells.texts.map((texts) => texts[k]);
  return `${cellName(cells, k)}: expected ${expected}, got ${actual} (${cells.failed[k] ? "failed" : "passed"})`;
}

/** One cursor for all the pictures of a check. `readout` describes its cell, and `over` puts it on a picture. */
function cellCursor(cells) {
  const {columns, rows, failed} = cells;
  const readout = html("p.readout", {"aria-live": "polite"},
                       faint("Point at a picture, or focus it and use the arrow keys. N goes to the next failure."));
  const markers = [];
  let current = Math.max(failed.indexOf(true), 0);

  function moveTo(k) {
    current = k;
    readout.textContent = describeCell(cells, k);
    for (const marker of markers) {
      marker.hidden = false;
      marker.style.cssText = `left:${(100 * (k % columns)) / columns}%;top:${(100 * Math.floor(k / columns)) / rows}%;` +
                             `width:${100 / columns}%;height:${100 / rows}%`;
    }
  }

  function onkeydown(event) {
    const next = [failed.indexOf(true, current + 1), failed.indexOf(true)].find((k) => k >= 0);
    const target = {ArrowLeft: current - 1, ArrowRight: current + 1, ArrowUp: current - columns, ArrowDown: current + columns,
                    Home: 0, End: failed.length - 1, n: next, N: next}[event.key];
    if (target === undefined || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (target >= 0 && target < failed.length) moveTo(target);
  }

  function onmousemove(event) {
    const box = event.currentTarget.getBoundingClientRect();
    moveTo(cellAt((event.clientY - box.top) / box.height, rows) * columns + cellAt((event.clientX - box.left) / box.width, columns));
  }

  function over(drawing, label) {
    markers.push(html("span.marker", {hidden: ""}));
    return html("div.drawing", {tabindex: 0, role: "application", "aria-label": label, onkeydown, onmousemove,
                                onfocus: () => moveTo(current)}, drawing, markers.at(-1));
  }

  return {readout, over};
}

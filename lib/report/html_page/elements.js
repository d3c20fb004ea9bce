// Small builders. Strings only ever become text nodes, so nothing that a user wrote is read as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** `tag` may carry classes: "div.card.failure". Children that are empty, false or null are dropped. */
function html(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes.filter(Boolean));
  return fill(node, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const faint = (...children) => html("span.faint", {}, children);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Lists of the items that have the same `keyOf`, in the order of their first items. */
function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

/** A `details` element whose content is drawn when it is first opened. */
function folded(tag, summary, draw, open = false) {
  const details = html(tag, {}, html("summary", {}, summary));
  details.ontoggle = () => {
    if (details.open && details.children.length === 1) fill(details, {}, [draw()]);
  };
  details.open = open;
  details.ontoggle();
  return details;
}

/** Fills `parent` with the first `step` items, and returns the button that adds more. */
function paged(parent, items, step, draw) {
  let shown = 0;
  const more = html("button.more", {onclick: extend});
  function extend() {
    const end = Math.min(items.length, shown + Math.max(step, Math.min(shown, 10 * step)));
    for (; shown < end; ++shown) parent.append(draw(items[shown], shown));
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    more.hidden = shown === items.length;
  }
  parent.replaceChildren();
  extend();
  return more;
}

/** A number as clpipe prints it; undefined for other text. */
function parseNumber(text) {
  if (/^-?nan$/.test(text)) return NaN;
  if (/^-?inf$/.test(text)) return text === "inf" ? Infinity : -Infinity;
  return /^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text) ? Number(text) : undefined;
}

function brief(value, digits = 4) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e7) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return size < 1e-3 || size >= 1e7 ? rounded.toExponential() : String(rounded);
}

function duration(seconds) {
  const [scale, unit] = seconds >= 0.9995 ? [1, "s"] : seconds >= 0.9995e-3 ? [1e3, "ms"] : [1e6, "µs"];
  const value = seconds * scale;
  return `${value >= 99.95 ? value.toFixed(0) : value.toPrecision(3)} ${unit}`;
}

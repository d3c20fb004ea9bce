// Reads what is typed in a table's filter. A term is text to look for anywhere in a row, or a comparison of a
// column: `tile=8`, `T = float,double`, `median<2ms`. A row must meet every term.

class FilterError extends Error {}

const timeUnits = {s: 1, ms: 1e-3, us: 1e-6, "µs": 1e-6, "μs": 1e-6, ns: 1e-9};
const isRelation = (token) => /^[<>=!]+$/.test(token ?? "");
const unquoted = (token) => token.replace(/^(["'])(.*?)\1?$/, "$2");
const sameLetters = (a, b) => a.toLowerCase() === b.toLowerCase();

/** Words, quoted texts, relations and commas. Brackets only part words, so a case's id can be pasted. */
function filterTokens(text, columns) {
  const tokens = text.replace(/(\d) +([mnuµμ]?s)\b(?! *[<>=!])/gi, "$1$2").match(/"[^"]*"?|'[^']*'?|[<>=!]+|,|[^\s<>=!,[\]]+/g) ?? [];
  // A column's name may have two words.
  for (let k = 0; k + 2 < tokens.length; ++k) {
    const name = `${tokens[k]} ${tokens[k + 1]}`;
    if (isRelation(tokens[k + 2]) && columns.some((column) => sameLetters(column.name, name))) tokens.splice(k, 2, name);
  }
  return tokens.filter((token, k) => !/^(and|&&?)$/i.test(token) || isRelation(tokens[k - 1]));
}

function columnNamed(name, columns) {
  const exact = columns.find((column) => column.name === name);
  const alike = new Map(columns.filter((column) => sameLetters(column.name, name)).map((column) => [column.name, column]));
  if (exact || alike.size === 1) return exact ?? [...alike.values()][0];
  if (alike.size > 1) throw new FilterError(`'${name}' could be ${[...alike.keys()].join(" or ")}.`);
  const names = new Set(columns.map((column) => column.name));
  throw new FilterError(`There is no column '${name}'. The columns are ${[...names].join(", ")}.`);
}

function wantedNumber(text, column) {
  if (column.isTime) {
    const [, number, unit] = text.toLowerCase().match(/^(.*?)([mnuµμ]?s)?$/);
    if (unit && number && Number.isFinite(Number(number))) return Number(number) * timeUnits[unit];
    throw new FilterError(`${column.name} takes a time with its unit, such as 2ms; not '${text}'.`);
  }
  const number = parseNumber(text.toLowerCase()) ?? (text === "" || Number.isNaN(Number(text)) ? undefined : Number(text));
  if (number === undefined) throw new FilterError(`${column.name} takes a number; not '${text}'.`);
  return number;
}

/** A cell equals its exact value, and also the rounded one that it shows. */
function equalityTest(column, wanted) {
  if (!column.value) return (item) => sameLetters(column.text(item), wanted);
  const number = wantedNumber(wanted, column);
  if (column.isTime) return (item) => column.text(item) === duration(number);
  // Integers past 2^53 may differ only in their text.
  const isTooLong = /^-?\d+$/.test(wanted) && !Number.isSafeInteger(number);
  return (item) => sameLetters(column.text(item), wanted) || (!isTooLong && column.value(item) === number);
}

function comparisonTest(column, relation, values) {
  if (["=", "==", "!="].includes(relation)) {
    const tests = values.map((wanted) => equalityTest(column, wanted));
    return (item) => tests.some((test) => test(item)) !== (relation === "!=");
  }
  const holds = {"<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b}[relation];
  if (!holds) throw new FilterError(`'${relation}' is no comparison. Use =, !=, <, <=, > or >=.`);
  if (!column.value) throw new FilterError(`${column.name} holds text, so it takes only = and !=.`);
  if (values.length > 1) throw new FilterError(`'${column.name}${relation}' takes one number.`);
  const bound = wantedNumber(values[0], column);
  return (item) => holds(column.value(item), bound);
}

function textTest(word, columns) {
  const lower = word.toLowerCase();
  return (item) => [item.id, ...columns.map(({text}) => text(item))].some((text) => text.toLowerCase().includes(lower));
}

/** A test of a case for each term of `text`. A term that cannot be understood throws a FilterError. */
function filterTests(text, columns) {
  const tokens = filterTokens(text, columns);
  const isValueAt = (k) => k < tokens.length && tokens[k] !== "," && !isRelation(tokens[k]) && !isRelation(tokens[k + 1]);
  const tests = [];
  while (tokens.length > 0) {
    const word = tokens.shift();
    if (word === ",") continue;
    if (isRelation(word)) throw new FilterError(`'${word}' needs a column's name before it.`);
    if (/^(or|\|\|?)$/i.test(word)) throw new FilterError("To match one of several values, write name=1,2.");
    if (!isRelation(tokens[0])) {
      tests.push(textTest(unquoted(word), columns));
      continue;
    }
    const [column, relation] = [columnNamed(unquoted(word), columns), tokens.shift()];
    if (!isValueAt(0)) throw new FilterError(`'${word}${relation}' needs a value after it.`);
    const values = [tokens.shift()];
    while (tokens[0] === "," && isValueAt(1)) values.push(tokens.splice(0, 2)[1]);
    tests.push(comparisonTest(column, relation, values.map(unquoted)));
  }
  return tests;
}

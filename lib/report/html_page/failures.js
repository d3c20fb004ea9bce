// What went wrong: each broken pipeline with its causes, and then the cases of each cause.

const isFailure = (item) => item.status === "failed" || item.status === "error";

/** Why a case went wrong. Cases that fail alike have the same `key`, though their numbers may differ. */
function causeOf(item) {
  const failed = item.checks.filter((check) => check.status === "failed");
  if (item.status === "error" || failed.length === 0) {
    return {key: `${item.status} ${item.message.replace(/(?<![\w.])-?\d[\d.]*(e[-+]?\d+)?/g, "#")}`, text: item.message};
  }
  const others = failed.length > 1 ? `; and ${counted(failed.length - 1, "more check")}` : "";
  return {key: failed.map((check) => check.place).join("\n"),
          text: `check '${failed[0].name}': ${failed[0].explanation.split("\n")[0]}${others}`};
}

/** The distinct values of each axis among some cases. The device counts as an axis. */
function axesOf(cases) {
  const pairs = cases.flatMap((item) => [...item.params, ["device", item.device]]).filter(([, value]) => value !== "");
  return new Map(groupedBy(pairs, ([name]) => name).map((axis) => [axis[0][0], new Set(axis.map(([, value]) => value))]));
}

/** `tile=8` or `n=1 or 3`, for each axis on which `cases` have only a few of their pipeline's values. */
function sharedValues(cases, allAxes) {
  return [...axesOf(cases)].filter(([name, values]) => values.size < allAxes.get(name).size && values.size <= 3)
                           .map(([name, values]) => `${name}=${[...values].join(" or ")}`);
}

/** A pipeline's failures, grouped by cause. The commonest cause comes first. */
function causesIn(pipeline) {
  const allAxes = axesOf(pipeline.cases);
  return groupedBy(pipeline.cases.filter(isFailure), (item) => causeOf(item).key)
    .map((cases) => ({cases, text: causeOf(cases[0]).text, shared: sharedValues(cases, allAxes)}))
    .sort((a, b) => b.cases.length - a.cases.length);
}

function statusCounts(cases) {
  return statusOrder.map((status) => [status, cases.filter((item) => statusOf(item) === status).length])
                    .filter(([, count]) => count > 0);
}

/** A few lines on one broken pipeline. `reveal(cause)` leads to the cases of a cause. */
function pipelineSummary(pipeline, reveal) {
  const counts = statusCounts(pipeline.cases).map(([status, count]) =>
    html(`span.status.${status}`, {}, status === "error" ? counted(count, "error") : `${count} ${status}`));
  const list = html("div");
  const more = paged(list, pipeline.causes, 3, (cause) =>
    html("button.cause", {onclick: () => reveal(cause)},
         html("b", {}, counted(cause.cases.length, "case")),
         cause.shared.map((text) => html("span.shared", {}, text)),
         html("span", {}, cause.text)));
  return html("div.pipeline", {}, html("div.line", {}, html("h3", {}, pipeline.name), counts, faint(pipeline.place)), list, more);
}

/** The first case of a cause, and the others folded away below it. */
function causeCards(cause, open, withDevice) {
  const [first, ...others] = cause.cases;
  const drawOthers = () => {
    const list = html("div");
    return [list, paged(list, others, 10, (item) => failureCard(item, false, withDevice))];
  };
  return html("div", {}, failureCard(first, open, withDevice),
              others.length > 0 && folded("details.alike", `${counted(others.length, "more case")} like it`, drawOthers));
}

/** The overview and the section of failures; nothing if all went well. */
function failureSections(pipelines, withDevice) {
  const broken = pipelines.map((pipeline) => ({...pipeline, causes: causesIn(pipeline)})).filter(({causes}) => causes.length > 0);
  if (broken.length === 0) return null;
  const causes = broken.flatMap((pipeline) => pipeline.causes);
  const cards = html("div");
  const moreCards = paged(cards, causes, 10, (cause, index) => causeCards(cause, index < 3, withDevice));

  function reveal(cause) {
    const index = causes.indexOf(cause);
    while (cards.children.length <= index) moreCards.click();
    const card = cards.children[index].firstChild;
    card.open = true;
    card.scrollIntoView();
    card.firstChild.focus();
  }

  const summaries = html("div");
  const moreSummaries = paged(summaries, broken, 20, (pipeline) => pipelineSummary(pipeline, reveal));
  return [html("nav.card.failure", {id: "overview", "aria-label": "What went wrong"}, summaries, moreSummaries),
          html("section", {id: "failures"}, html("h2", {}, "Failures"), cards, moreCards)];
}

// The page from top to bottom: the summary, failures, timings, and a table for each sweep.

/** An id is the pipeline's name, then the case's values in brackets. */
function pipelineName(item) {
  const starts = item.params.map(([name]) => item.id.indexOf(`[${name}=`)).filter((start) => start > 0);
  return item.id.slice(0, Math.min(item.id.length, ...starts));
}

function pipelinesOf(cases) {
  return groupedBy(cases, (item) => `${item.place}\n${pipelineName(item)}`)
    .map((own) => ({name: pipelineName(own[0]), place: own[0].place, cases: own}));
}

/** A group for each pipeline with several cases, and one for all the rest. Those with failures come first. */
function groupsOf(all) {
  const groups = all.filter((group) => group.cases.length > 1);
  const single = all.filter((group) => group.cases.length === 1).map((group) => group.cases[0]);
  if (single.length > 0) groups.push({name: "Pipelines of one case", place: "", cases: single, mixed: true});
  return groups.sort((a, b) => b.cases.some(isFailure) - a.cases.some(isFailure));
}

function benchChart(group, withDevice) {
  const ranked = group.cases.filter((item) => item.bench).sort((a, b) => a.bench.median - b.bench.median);
  const best = ranked[0].bench.median;
  const bars = html("div.bars");
  const more = paged(bars, ranked, 20, (item) => {
    const {median, spread, least, samples} = item.bench;
    const values = group.mixed ? "" : item.id.slice(group.name.length + 1, -1).replaceAll(",", ", ");
    const length = (seconds) => `calc(100% * ${Math.max(seconds, 0)} / var(--longest))`;
    // Bars come slowest last, so the scale always fits those on show.
    bars.style.setProperty("--longest", Math.max(median + spread, Number(bars.style.getPropertyValue("--longest"))));
    return html("div", {title: `least ${duration(least)}, ${counted(samples, "sample")}`},
                html("span.label", {}, values || item.id, withDevice && faint(` on ${item.device}`)),
                html("span.track", {}, html("span.bar", {style: `width:${length(median)}`}),
                     html("span.whisker", {style: `left:${length(median - spread)};width:${length(2 * spread)}`})),
                html("span.number", {}, duration(median)), html("span.number.faint", {}, `± ${duration(spread)}`),
                html("span.number", {}, best > 0 && !group.mixed && `${(median / best).toFixed(2)}×`));
  });
  return html("section.card", {}, html("div.line", {}, html("h3", {}, group.name),
                                       faint(`median of each case, fastest first; ${counted(ranked.length, "case")} timed`)),
              bars, more);
}

function part(title, items, step, draw) {
  if (items.length === 0) return null;
  const list = html("div");
  return html("section", {id: title.toLowerCase()}, html("h2", {}, title), list, paged(list, items, step, draw));
}

function drawPage(run) {
  const devices = [...new Set(run.cases.map((item) => item.device).filter(Boolean))];
  const withDevice = devices.length > 1;
  const pipelines = pipelinesOf(run.cases);
  const groups = groupsOf(pipelines);
  const shares = statusCounts(run.cases).map(([status, count]) =>
    html(`span.${status}`, {style: `flex:${count}`, title: `${count} ${status}`}));
  document.title = `clpipe: ${run.summary}`;
  fill(document.querySelector("main"), {}, [
    html("header", {}, html("div.line", {}, html("h1", {}, run.summary), faint([`clpipe ${run.version}`, ...devices].join(" · "))),
         html("div.shares", {}, shares), run.errors && html("pre.prose.card.failure", {}, run.errors)),
    part("Searches", run.searches, 10, (search) => searchCard(search, run.cases, withDevice)),
    failureSections(pipelines, withDevice),
    part("Timings", groups.filter((group) => group.cases.some((item) => item.bench)), 20, (group) => benchChart(group, withDevice)),
    part("Cases", groups, 30, caseTable),
  ]);
}

drawPage(JSON.parse(document.getElementById("run").textContent));

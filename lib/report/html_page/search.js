// A search of `clpipe tune`: its winner, the best aim so far against the tries, and each axis against the aim.

/** Places an aim from 0 (least) to 1. The scale is logarithmic where the aims differ tenfold. */
function aimScale(search, aims) {
  const [low, high] = finiteRange(aims);
  const isLog = low > 0 && high > 10 * low;
  const warp = isLog ? Math.log : (value) => value;
  return {
    share: (aim) => Math.min(Math.max(shareOf(warp(aim), [warp(low), warp(high)]), 0), 1),
    levels: [...new Set([low, isLog ? Math.sqrt(low * high) : (low + high) / 2, high])],
    text: search.isTime ? duration : (aim) => brief(aim),
  };
}

/** Draws a dot for each try. `across` gives its place from 0 to 1, and `ticks` are pairs of a place and a label. */
function aimPlot(caption, tries, scale, [width, height], across, ticks, curve) {
  const [left, right, top, bottom] = [64, width - 14, 8, height - 34];
  const x = (share) => (left + share * (right - left)).toFixed(1);
  // A try with no aim goes on a row of its own, under the plot.
  const y = (aim) => (aim === undefined ? bottom + 11 : bottom - scale.share(aim) * (bottom - top)).toFixed(1);
  const dot = (each) => svg("circle", {class: each.kind, cx: x(across(each)), cy: y(each.aim), r: each.kind === "winner" ? 5 : 2.5},
                            svg("title", {}, `${each.item.id}: ${each.aim === undefined ? each.item.status : scale.text(each.aim)}`));
  return html("figure", {}, html("figcaption", {}, caption), svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img"},
    scale.levels.map((aim) => [svg("line", {class: "grid", x1: left, x2: right, y1: y(aim), y2: y(aim)}),
                               svg("text", {x: left - 6, y: Number(y(aim)) + 4, "text-anchor": "end"}, scale.text(aim))]),
    ticks.map(([share, label]) => svg("text", {x: x(share), y: height - 5, "text-anchor": "middle"}, label)),
    curve && svg("path", {class: "best", d: curve(x, y)}),
    tries.filter((each) => each.kind !== "winner").map(dot), tries.filter((each) => each.kind === "winner").map(dot)));
}

function progressPlot(search, tries, scale) {
  const across = (each) => (each.number - 0.5) / search.tries;
  const curve = (x, y) => {
    let [best, path] = [undefined, ""];
    for (const each of tries) {
      if (each.aim === undefined || (search.maximizes ? each.aim <= best : each.aim >= best)) continue;
      path += best === undefined ? `M${x(across(each))} ${y(each.aim)}` : `H${x(across(each))}V${y(each.aim)}`;
      best = each.aim;
    }
    return `${path}H${x(1)}`;
  };
  const numbers = new Set([0, 1, 2, 3, 4].map((k) => Math.max(Math.round((k * search.tries) / 4), 1)));
  const caption = [key("var(--good)", "best so far"), key("var(--accent)", `${search.aim} of each try`),
                   tries.some((each) => each.aim === undefined) && key("var(--bad)", "not passed")];
  return aimPlot(caption, tries, scale, [Math.min(innerWidth - 32, 1100), 220], across, [...numbers].map((number) => [across({number}), String(number)]), curve);
}

/** Values are evenly spaced, and numbers are in order. */
function axisPlot(name, tries, scale) {
  const valueOf = (each) => each.item.params.find(([other]) => other === name)?.[1] ?? "none";
  const values = [...new Set(tries.map(valueOf))];
  if (values.length < 2) return null;
  values.sort((a, b) => parseNumber(a) - parseNumber(b) || a.localeCompare(b));
  const places = new Map(values.map((value, k) => [value, k]));
  const across = (each) => (places.get(valueOf(each)) + 0.3 + 0.4 * ((each.number * 0.618) % 1)) / values.length;
  const ticks = values.map((value, k) => [(k + 0.5) / values.length, value.slice(0, 12)]);
  return aimPlot(name, tries, scale, [360, 170], across, ticks.filter((_, k) => k % Math.ceil(values.length / 8) === 0));
}

function searchCard(search, cases, withDevice) {
  const winner = cases[search.leaders[0]?.position];
  const tries = cases.slice(search.first, search.first + search.tries).map((item, k) => {
    const aim = item.aim === undefined ? undefined : parseNumber(item.aim);
    return {item, aim, number: k + 1, kind: item === winner ? "winner" : aim === undefined ? "lost" : "try"};
  });
  const first = cases[search.first];
  const heading = html("div.line", {}, html("h3", {}, [pipelineName(first), search.per].filter(Boolean).join(", ")),
                       faint(`${search.maximizes ? "greatest" : "least"} ${search.aim}; ${counted(search.tries, "case")} tried`,
                             withDevice && ` on ${first.device}`));
  if (!winner) return html("section.card", {}, heading, html("p", {}, "There is no winner."));

  const scale = aimScale(search, tries.map((each) => each.aim));
  const tied = search.leaders.slice(1).filter((leader) => leader.tied).map((leader) => cases[leader.position].id);
  const names = new Set(tries.flatMap((each) => each.item.params.map(([name]) => name)));
  // A browser slows down with tens of thousands of dots.
  const thinned = tries.filter((each) => each.item === winner || each.number % Math.ceil(tries.length / 2000) === 0);
  return html("section.card", {}, heading,
              html("p", {}, html("b", {}, `Best: ${scale.text(parseNumber(winner.aim))} `), winner.unchecked && statusLabel("unchecked"),
                   " ", html("code", {}, search.flags || winner.id)),
              tied.length > 0 && html("p.faint", {}, `${winner.bench ? "Noise cannot tell it apart from" : "It ties with"} ${tied.join(", ")}.`),
              winner.bench?.kernels.length > 0 && kernelTable(winner.bench.kernels),
              progressPlot(search, tries, scale), html("div.axes", {}, [...names].map((name) => axisPlot(name, thinned, scale))));
}

// Everything that is known of one case.

function statusOf(item) {
  return item.status === "passed" && item.unchecked ? "unchecked" : item.status;
}

const statusLabel = (status) => html(`span.status.${status}`, {}, status);

function checkDetails(check) {
  return html("div.check", {},
              html("div.line", {}, statusLabel(check.status), html("h4", {}, check.name), faint(check.place),
                   check.pass && faint(`at ${check.pass}`)),
              check.explanation && html("pre.prose", {}, check.explanation),
              check.preview !== undefined && picture(check.preview));
}

function kernelTable(kernels) {
  const row = (cell, name, ...numbers) =>
    html("tr", {}, html(cell, {}, name), numbers.map((text) => html(`${cell}.number`, {}, text)));
  const rate = (kernel, amount) => (kernel.median > 0 && amount !== undefined ? brief(amount / kernel.median / 1e9, 3) : "");
  const rates = kernels.some((kernel) => "flops" in kernel) ? {bytes: "GB/s", flops: "GFLOP/s"} : {bytes: "GB/s"};
  return html("table.kernels", {}, row("th", "kernel", "launches", "median", "spread", ...Object.values(rates)),
              kernels.map((kernel) => row("td", kernel.name, String(kernel.launches), duration(kernel.median),
                                          `± ${duration(kernel.spread)}`,
                                          ...Object.keys(rates).map((name) => rate(kernel, kernel[name])))));
}

/** Focus selects the whole command, ready to be copied. */
function commandText(command) {
  return html("code", {tabindex: 0, onfocus: ({target}) => getSelection().selectAllChildren(target)}, command);
}

function caseDetails(item) {
  const failed = item.checks.filter((check) => check.status === "failed");
  const checks = html("div");
  const moreChecks = paged(checks, failed.concat(item.checks.filter((check) => check.status !== "failed")), 10, checkDetails);
  const values = item.params.concat(item.records).map(([name, value]) => `${name} = ${value}`).join(", ");
  return html("div", {},
              item.messages && html("pre", {tabindex: 0}, item.messages),
              checks, moreChecks, item.tables?.map(appendedTable),
              item.output && html("div.check", {}, html("h4", {}, "output"), html("pre", {tabindex: 0}, item.output)),
              item.bench?.kernels.length > 0 && html("div.scroll", {}, kernelTable(item.bench.kernels)),
              html("p.faint", {}, [item.place, values, item.device && item.facts].filter(Boolean).join(" · ")),
              item.rerun && html("p.faint", {}, "To run it alone: ", commandText(item.rerun)));
}

function failureCard(item, open, withDevice) {
  const summary = [statusLabel(item.status), html("b", {}, item.id), withDevice && faint(item.device), faint(item.message)];
  return folded("details.card.failure", summary, () => caseDetails(item), open);
}

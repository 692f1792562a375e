// This file has the tiles and the findings.

let chosenGroup = "";
const groupOf = (finding) => (finding.waiver ? "waived" : finding.severity);

function showTiles() {
  const tile = (className, count, label, onClick) => button(className, onClick, element("b", "", format(count)), label);
  const tiles = ["high", "medium", "low", "waived"].map((group) => {
    const count = data.findings.filter((finding) => groupOf(finding) === group).length;
    const made = tile(group, count, group, () => {
      chosenGroup = chosenGroup === group ? "" : group;
      showFindings();
    });
    made.value = group;
    return made;
  });
  const goTo = (id) => () => byId(id).focus();
  tiles.push(tile("plain", data.skipped.length, "not checked", goTo("skipped-title")));
  tiles.push(tile("plain", data.rows.reduce((sum, row) => sum + row.tokens, 0), "tokens", goTo("search")));
  byId("tiles").replaceChildren(...tiles);
}

/** Folds a long list away, unless the page is printed. @param {{name: string, count: number}[]} names */
function renderNames(names) {
  const shown = isPrinting ? names.length : 8;
  const render = ({ name, count }) => [", ", named(name), count > 1 ? ` (${format(count)} tokens)` : ""];
  const joined = (some) => element("span", "", ...some.flatMap(render).slice(1));
  const [first, rest] = [joined(names.slice(0, shown)), names.slice(shown)];
  if (rest.length === 0) return first;
  const more = rest.reduce((sum, { count }) => sum + count, 0);
  return element("details", "", element("summary", "", first, ` and ${format(more)} more`), joined(rest));
}

function renderFinding(finding) {
  const group = groupOf(finding);
  const subject = element("span", "", ...(finding.kind ? [finding.kind + ' "', named(finding.subject), '"'] : [finding.subject]));
  const heading = element("h3", "", element("span", "severity", group), subject, element("span", "id", finding.id));
  const card = element("article", "finding " + group, heading, element("p", "", finding.message));
  const addLine = (label, ...content) => card.append(element("div", "labelled", element("b", "", label), element("div", "", ...content)));
  if (finding.rule !== undefined) addLine("Evidence", renderRule(finding.rule), finding.evidence);
  else if (finding.evidence) addLine("Evidence", element("code", "", finding.evidence));
  if (finding.names) addLine("Concerns", renderNames(finding.names));
  if (finding.logins) addLine("Logins", renderNames(finding.logins));
  if (finding.datacenters) addLine("Only in", finding.datacenters);
  if (finding.waiver) addLine("Reason", finding.waiver);
  else addLine("Fix", finding.fix);
  if (finding.row >= 0) {
    const row = data.rows[finding.row];
    card.append(element("p", "", button("link", () => openPanel(row), "Show the rules of ", named(row.name))));
  }
  return card;
}

function showFindings() {
  const matches = searchOf("finding-search");
  const textsOf = (f) => [f.id, f.subject, f.message, f.evidence, textOfRule(data.rules[f.rule] ?? {}), ...[...(f.names ?? []), ...(f.logins ?? [])].map(({ name }) => name)];
  const isWanted = (f) => (!chosenGroup || groupOf(f) === chosenGroup) && textsOf(f).some(matches);
  const ifEmpty = data.findings.length > 0 ? "No finding matches." : "The checks that were made found nothing.";
  press("tiles", chosenGroup);
  showFilter("findings-filter", chosenGroup, byId("finding-search").value);
  showList("findings", data.findings.filter(isWanted), renderFinding, ifEmpty, 20);
}

// This file has the table of every token's access.

/** Shows a row's name, and what tells it from others of that name. @param {Row} row @param {() => void} onClick */
function renderWho(row, onClick) {
  const parts = [button("link", onClick, named(row.name))];
  if (row.accessor) parts.push(element("small", "accessor", row.accessor));
  if (row.note) parts.push(element("small", "", row.note));
  return parts;
}

/** @param {Row} row */
function renderRow(row) {
  const name = element("th", "who", ...renderWho(row, () => openPanel(row)));
  name.scope = "row";
  const { administration } = data.profiles[row.profile];
  if (administration) name.append(element("small", "high", administration));
  const cells = data.profiles[row.profile].cells.map((cell, column) => {
    if (!cell) return element("td", "");
    const resource = data.resources[column];
    const made = button("cell " + cell, () => openPanel(row, resource), cell.split(" ")[0]);
    made.title = `${resource}: ${cell}`;
    made.tabIndex = -1; // the panel's tabs lead to the same, so the keyboard needs one stop in each row
    return element("td", "", made);
  });
  return element("tr", "", name, ...cells);
}

/** @param {Row} row */
function factsOf(row) {
  const { roles } = data.profiles[row.profile];
  const ways = (data.ways?.[row.way] ?? []).map((i) => ["Binding rule", data.conditions[i]]);
  return [...ways, ...(row.accessor ? [["Accessor", row.accessor]] : []), ...(row.facts ?? []), ...(roles ? [["Roles", roles.join(", ")]] : [])];
}

/** Returns a row for one of the tokens that a row stands for. @param {Row} row @param {string[]} member @returns {Row} */
const memberRow = (row, [accessor, description]) => ({ name: row.name, accessor, note: description, facts: null, profile: row.profile, tokens: 1 });

function showRows() {
  const matches = searchOf("search");
  const ruleMatches = data.rules.map((rule) => matches(textOfRule(rule)));
  const sourceMatches = data.sources.map((source) => matches(source.title) || source.rules.some((i) => ruleMatches[i]));
  const routeMatches = data.routes.map((route) => matches(route.via) || route.sources.some((i) => sourceMatches[i]));
  const isWanted = (/** @type {Row} */ row) =>
    [row.name, row.note, ...factsOf(row).map((fact) => fact[1])].some(matches) || data.profiles[row.profile].routes.some((i) => routeMatches[i]);
  const wantedMembers = (/** @type {Row} */ row) =>
    (row.members ?? []).filter((member) => member.some(matches)).map((member) => memberRow(row, member));
  const hasUUID = folded(byId("search").value).match(uuid);
  const ifEmpty = "No token matches." + (hasUUID ? " If that UUID is a token's secret, this report masks all of it." : "");
  showFilter("rows-filter", byId("search").value);
  showList("rows", data.rows.flatMap((row) => (isWanted(row) ? [row] : wantedMembers(row))), renderRow, ifEmpty);
}

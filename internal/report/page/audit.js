// Shows the data that html.go, matrix.go and profile.go have worked out. It decides no access, and it sets text only as text.
"use strict";

/** @typedef {{name: string, note?: string, facts: ?string[][], profile: number, way?: number}} Row */

/** @param {string} id */
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const pageSize = 50;
let isPrinting = false;

/** @param {string} tag @param {string} className @param {...(Node|string)} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} className @param {() => void} onClick @param {...(Node|string)} children */
function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

/** @param {number} count */
const format = (count) => count.toLocaleString("en");

/**
 * Shows the start of a list, with a button for more.
 * @template T
 * @param {string} id @param {T[]} items @param {(item: T) => Node} render @param {string} ifEmpty
 */
function showList(id, items, render, ifEmpty, limit = pageSize) {
  const shown = isPrinting && id === "findings" ? items : items.slice(0, limit);
  byId(id).replaceChildren(...shown.map(render));
  const more = byId(id + "-more");
  more.replaceChildren(items.length === 0 ? ifEmpty : "");
  if (shown.length < items.length) {
    const showMore = () => showList(id, items, render, ifEmpty, limit * 4);
    more.append(`${format(shown.length)} of ${format(items.length)} are shown.`, button("", showMore, "Show more"));
  }
}

/** @param {string} id @param {string[][]} facts */
function showFacts(id, facts) {
  const pair = ([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value));
  byId(id).replaceChildren(...facts.map(pair));
}

/** Returns a test for whether a text holds what has been typed into a search box. @param {string} id */
function searchOf(id) {
  const wanted = byId(id).value.trim().toLowerCase();
  return (/** @type {string} */ text) => text.toLowerCase().includes(wanted);
}

// The findings.

let chosenGroup = "";
const groupOf = (finding) => (finding.waiver ? "waived" : finding.severity);

function showTiles() {
  const tile = (className, count, label, onClick) => button(className, onClick, element("b", "", format(count)), label);
  const tiles = ["high", "medium", "low", "waived"].map((group) => {
    const count = data.findings.filter((finding) => groupOf(finding) === group).length;
    const made = tile(group, count, group, () => {
      chosenGroup = chosenGroup === group ? "" : group;
      showTiles();
      showFindings();
    });
    made.setAttribute("aria-pressed", String(chosenGroup === group));
    return made;
  });
  const goTo = (id) => () => byId(id).scrollIntoView();
  tiles.push(tile("plain", data.skipped.length, "not checked", goTo("skipped-section")));
  tiles.push(tile("plain", data.rows.length, "tokens and logins", goTo("access-section")));
  byId("tiles").replaceChildren(...tiles);
}

/** Folds a long list away. @param {string[]} names */
function renderNames(names) {
  const [first, rest] = [names.slice(0, 8).join(", "), names.slice(8)];
  if (rest.length === 0) return first;
  return element("details", "", element("summary", "", `${first} and ${format(rest.length)} more`), rest.join(", "));
}

function renderFinding(finding) {
  const group = groupOf(finding);
  const heading = [element("span", "severity", group), element("span", "", finding.subject), element("span", "id", finding.id)];
  const card = element("article", "finding " + group, element("h3", "", ...heading), element("p", "", finding.message));
  const addLine = (label, content) => card.append(element("div", "labelled", element("b", "", label), content));
  if (finding.evidence) addLine("Evidence", element("code", "", finding.evidence));
  if (finding.names) addLine("Concerns", renderNames(finding.names));
  if (finding.waiver) addLine("Reason", finding.waiver);
  else addLine("Fix", finding.fix);
  if (finding.row >= 0) {
    const row = data.rows[finding.row];
    card.append(element("p", "", button("link", () => openPanel(row), "Show the rules of " + row.name)));
  }
  return card;
}

function showFindings() {
  const matches = searchOf("finding-search");
  const isWanted = (f) =>
    (!chosenGroup || groupOf(f) === chosenGroup) && [f.id, f.subject, f.message, f.evidence, ...(f.names ?? [])].some(matches);
  const ifEmpty = data.findings.length > 0 ? "No finding matches." : "The checks that were made found nothing.";
  showList("findings", data.findings.filter(isWanted), renderFinding, ifEmpty, 20);
}

// The matrix.

/** @param {Row} row */
function renderRow(row) {
  const name = element("th", "", button("link", () => openPanel(row), row.name), element("small", "", row.note ?? ""));
  name.scope = "row";
  if (data.profiles[row.profile].isAdministrator) name.append(element("small", "high", "can get any access"));
  const cells = data.profiles[row.profile].cells.map((cell, column) => {
    if (!cell) return element("td", "");
    const resource = data.resources[column];
    const made = button("cell " + cell, () => openPanel(row, resource), cell.split(" ")[0]);
    made.title = `${resource}: ${cell}`;
    return element("td", "", made);
  });
  return element("tr", "", name, ...cells);
}

/** @param {Row} row */
function factsOf(row) {
  if (row.way === undefined) return row.facts ?? [];
  return data.ways[row.way].map((i) => ["Binding rule", data.conditions[i]]);
}

function showRows() {
  const matches = searchOf("search");
  const sourceMatches = data.sources.map((source) => matches(source.title) || source.rules.some((rule) => matches(rule.text)));
  const routeMatches = data.routes.map((route) => matches(route.via ?? "") || route.sources.some((i) => sourceMatches[i]));
  const isWanted = (/** @type {Row} */ row) =>
    [row.name, row.note ?? "", ...factsOf(row).map((fact) => fact[1])].some(matches) ||
    data.profiles[row.profile].routes.some((i) => routeMatches[i]);
  showList("rows", data.rows.filter(isWanted), renderRow, "No token matches.");
}

// The paths of one token.

/** @type {{row: Row, resource: string}} */
let chosen;

/** @param {Row} row @param {string} resource is "" for all. */
function openPanel(row, resource = "") {
  chosen = { row, resource };
  const profile = data.profiles[row.profile];
  byId("panel-title").textContent = row.note ? `${row.name} (${row.note})` : row.name;
  showFacts("panel-facts", factsOf(row));
  byId("panel-note").textContent = profile.doubt ? "Part of this access is unknown: " + profile.doubt + "." : "";
  const tabs = ["", ...data.resources.filter((name, column) => profile.cells[column] || pathsOf(row, name).length > 0)];
  byId("tabs").replaceChildren(...tabs.map((name) => {
    const tab = button("", () => openPanel(row, name), name || "all");
    tab.setAttribute("aria-pressed", String(name === resource));
    return tab;
  }));
  byId("otherwise").textContent = "For each name, an exact rule decides, and otherwise the longest prefix. " +
    `Where no rule applies, the default policy (${data.defaultPolicy}) decides, but it never allows acl.`;
  byId("rule-search").value = "";
  showPaths();
  if (!byId("panel").open) byId("panel").showModal();
}

/** @param {Row} row @param {string} resource */
function pathsOf(row, resource) {
  const wanted = data.governing[resource] ?? [resource];
  const profile = data.profiles[row.profile];
  const routes = profile.routes.map((i) => data.routes[i]);
  const paths = routes.flatMap((route) => route.sources.flatMap((i) => {
    const steps = [row.name, route.via, data.sources[i].title].filter(Boolean);
    return data.sources[i].rules.map((rule) => ({ ...rule, steps, beaten: whyBeaten(rule, profile) }));
  }));
  return paths.filter((path) => !resource || wanted.includes(path.about));
}

/** Returns nothing for a rule whose level stands. */
function whyBeaten(rule, profile) {
  if (rule.isVoid) return "It does not count here, or its effect is unknown.";
  const [level, verdict] = profile.winners?.[rule.head] ?? [rule.level];
  return level === rule.level ? undefined : verdict;
}

function renderPath(path) {
  const steps = path.steps.map((step) => element("span", "step", step));
  const verdict = element("small", "hint", path.beaten ?? "");
  verdict.hidden = !path.beaten;
  return element("li", path.beaten ? "beaten" : path.level, ...steps, element("code", "", path.text), verdict);
}

function showPaths() {
  const matches = searchOf("rule-search");
  const paths = pathsOf(chosen.row, chosen.resource).filter((path) => [path.text, ...path.steps].some(matches));
  showList("paths", paths, renderPath, "There is no such rule.");
}

// The start.

showFacts("facts", data.facts);
showTiles();
showFindings();
byId("skipped-section").hidden = data.skipped.length === 0;
byId("skipped").append(...data.skipped.map(([ids, reason]) =>
  element("li", "", reason + ".", element("code", "", ids))));
byId("columns").append(...["token", ...data.resources].map((name) => element("th", "", name)));
showRows();

byId("finding-search").addEventListener("input", showFindings);
byId("search").addEventListener("input", showRows);
byId("rule-search").addEventListener("input", showPaths);
for (const event of ["beforeprint", "afterprint"]) {
  window.addEventListener(event, () => {
    isPrinting = event === "beforeprint";
    showFindings();
  });
}

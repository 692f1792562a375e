// This file has the panel with the rules of one token.

/** @type {{row: Row, resource: string}} */
let chosen;

/** @param {Row} row @param {string} resource is "" for all. @param {Question=} question is the one whose answer is shown. */
function openPanel(row, resource = "", question = askedQuestion()) {
  chosen = { row, resource };
  const profile = data.profiles[row.profile];
  byId("panel-title").replaceChildren(named(row.name), visible(row.note ? ` (${row.note})` : ""));
  showFacts("panel-facts", factsOf(row));
  byId("panel-note").textContent = visible(profile.whyUnknown ? `Part of this access is unknown: ${profile.whyUnknown}.` : "");
  byId("panel-answer").replaceChildren();
  if (row.members) byId("panel-note").append(" To see one of these tokens, search for its accessor or description.");
  if (question && question.level !== "connect") {
    const answer = renderAnswer(answererOf(question)(profile));
    byId("panel-answer").append(element("span", "", "To ", ...renderQuestion(question), " is ", ...answer, "."));
  }
  const hasRules = (name, column) => name === resource || profile.cells[column] || pathsOf(row, name).some((path) => !path.ignored);
  byId("tabs").replaceChildren(...["", ...data.resources.filter(hasRules)].map((name) => {
    const tab = button("", () => {
      chosen.resource = name;
      showPaths();
    }, name || "all");
    tab.value = name;
    return tab;
  }));
  byId("rule-search").value = "";
  showPaths();
  byId("panel").showModal();
}

const governing = (resource) => data.governing[resource] ?? [resource];

/** Returns the way to each of a row's rules about a resource, and to each piece that Consul ignores. @param {Row} row @param {string} resource */
function pathsOf(row, resource) {
  const isAbout = (rule) => !resource || governing(resource).includes(data.rules[rule].about);
  return data.profiles[row.profile].routes.flatMap((i) => data.routes[i].sources.flatMap((index) => {
    const source = data.sources[index];
    const steps = [row.name, data.routes[i].via, source.title].filter(Boolean);
    const ignored = (source.ignored ?? []).map((piece) => ({ steps, ignored: piece }));
    return [...ignored, ...source.rules.filter(isAbout).map((rule) => ({ steps, source: index, rule }))];
  }));
}

const keyOf = (about, isPrefix, name) => JSON.stringify([about, Boolean(isPrefix), name ?? ""]);

/** Returns the rulings about the names of a rule, for each resource that is shown and that it governs. */
function rulingsFinder() {
  const byKey = new Map();
  for (const ruling of data.profiles[chosen.row.profile].groups.flatMap((group) => data.groups[group].map((i) => data.rulings[i]))) {
    const key = keyOf(ruling.about, ruling.prefix, ruling.name);
    if (!byKey.has(key)) byKey.set(key, ruling);
  }
  const shown = chosen.resource ? [chosen.resource] : data.resources;
  return (rule) => shown
    .filter((resource) => governing(resource).includes(rule.about))
    .map((resource) => byKey.get(keyOf(resource, rule.word?.endsWith("_prefix"), rule.name)))
    .filter((ruling) => ruling?.by);
}

/** Returns a path's class, and the nodes that say what the evaluator makes of its rule. */
function standingOf(path, rulingsOf) {
  const rule = data.rules[path.rule];
  const whyVoid = data.sources[path.source].void ?? rule.void;
  if (whyVoid) return ["void", whyVoid];
  const rulings = rulingsOf(rule);
  if (rulings.length === 0) return ["unknown", "Its effect is unknown."];
  const whyUnknown = rulings.find((ruling) => ruling.verdicts.includes("u"))?.whyUnknown;
  if (whyUnknown) return ["unknown", `Its effect is unknown: ${whyUnknown}.`];
  const lost = rulings.filter((ruling) => ruling.by[1] !== path.rule);
  if (lost.length === 0) return ["deciding " + rule.level];
  if (lost.length === rulings.length) return ["beaten", "It loses to ", ...renderDecider(lost[0]), "."];
  return ["deciding " + rule.level, `For ${lost[0].about}, `, ...renderDecider(lost[0]), " decides instead."];
}

function renderPath(path, rulingsOf) {
  const steps = path.steps.map((step) => element("span", "step", named(step)));
  if (path.ignored) {
    const [text, what] = path.ignored;
    return element("li", "ignored", ...steps, element("code", "", text), element("small", "", `Consul does not take this as it reads: ${what}.`));
  }
  const [className, ...remark] = standingOf(path, rulingsOf);
  return element("li", className, ...steps, renderRule(path.rule), element("small", "", ...remark));
}

function showPaths() {
  const matches = searchOf("rule-search");
  const textOf = (path) => path.ignored?.[0] ?? textOfRule(data.rules[path.rule]);
  const paths = pathsOf(chosen.row, chosen.resource).filter((path) => [textOf(path), ...path.steps].some(matches));
  const rulingsOf = rulingsFinder();
  press("tabs", chosen.resource);
  showFilter("paths-filter", chosen.resource, byId("rule-search").value);
  showList("paths", paths, (path) => renderPath(path, rulingsOf), "There is no such rule.");
}

// This file shows rules, and looks up the evaluator's ruling about a name.

/** @typedef {{about: string, name?: string, prefix?: boolean, verdicts: string, by?: number[], via?: string, pattern?: string, whyUnknown?: string}} Ruling */
/** @typedef {{level: string, resource: string, name: string, prefix?: boolean}} Question */

const textOfRule = (rule) => (rule.word ? `${rule.word} "${rule.name}" ${rule.text}` : rule.text);

/** @param {number} index */
function renderRule(index) {
  const rule = data.rules[index];
  return element("code", "", ...(rule.word ? [rule.word + ' "', named(rule.name), '" ' + rule.text] : [rule.text]));
}

/** Says what decides, as a list of nodes. @param {Ruling} ruling */
function renderDecider(ruling) {
  if (!ruling.by) return [ruling.about === "acl" ? "no rule" : `the default policy, which is ${data.defaultPolicy}`];
  const [source, rule] = ruling.by;
  return [renderRule(rule), " in " + [ruling.via, data.sources[source].title].filter(Boolean).join(", ")];
}

/** Says how closely a ruling fits a name. An exact one fits best, and -1 is not at all. @param {Ruling} ruling @param {string} name */
function fit(ruling, name) {
  const own = ruling.name ?? "";
  if (ruling.pattern) return -1;
  if (ruling.prefix) return name.startsWith(own) ? own.length : -1;
  return own === name ? Infinity : -1;
}

/** Keeps the earlier of two that fit equally. @param {Ruling[]} rulings @param {string} name */
function closest(rulings, name) {
  return rulings.reduce((best, next) => (fit(next, name) > fit(best, name) ? next : best));
}

/** Returns those of some rulings that decide about a name with a prefix. @param {Ruling[]} rulings @param {string} prefix */
function decidingUnder(rulings, prefix) {
  const byKey = new Map(rulings.toReversed().map((ruling) => [keyOf(ruling.about, ruling.prefix, ruling.name), ruling]));
  const below = [...byKey.values()].filter((ruling) => !ruling.pattern && (ruling.name ?? "").startsWith(prefix));
  return [closest(rulings.filter((ruling) => ruling.prefix), prefix), ...below];
}

/** Returns a function that answers a question for a profile. @param {Question} question */
function answererOf({ level, resource, name, prefix }) {
  const verdictOf = (/** @type {Ruling} */ ruling) => ruling.verdicts[data.levels[resource].indexOf(level)];
  const mayCover = (/** @type {Ruling} */ ruling) => ruling.pattern && (prefix || new RegExp(ruling.pattern, "is").test(name));
  const isBelow = (/** @type {Ruling} */ ruling) => prefix && (ruling.name ?? "").startsWith(name);
  const bearsOn = (/** @type {Ruling} */ ruling) => ruling.about === resource && (fit(ruling, name) >= 0 || isBelow(ruling) || mayCover(ruling));
  const byGroup = [];
  const inGroup = (group) => (byGroup[group] ??= data.groups[group].map((i) => data.rulings[i]).filter(bearsOn));
  return (profile) => {
    const rulings = profile.groups.flatMap(inGroup);
    const deciding = prefix ? decidingUnder(rulings, name) : [closest(rulings, name)];
    const withVerdict = (/** @type {string} */ verdict) => deciding.find((other) => verdictOf(other) === verdict);
    const ruling = withVerdict("a") ?? withVerdict("u") ?? deciding[0];
    const rival = rulings.find((other) => other.pattern && verdictOf(other) !== verdictOf(ruling));
    return rival ? { verdict: "u", ruling: rival } : { verdict: verdictOf(ruling), ruling };
  };
}

/** @param {{verdict: string, ruling: Ruling}} answer */
function renderAnswer({ verdict, ruling }) {
  if (verdict === "u") return ["unknown: " + ruling.whyUnknown, ...(ruling.pattern ? [", in ", ...renderDecider(ruling)] : [])];
  return [verdict === "a" ? "allowed by " : "denied by ", ...renderDecider(ruling)];
}

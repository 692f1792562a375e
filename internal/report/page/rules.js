// This file shows rules, and looks up the evaluator's ruling about a name.

/** @typedef {{about: string, name?: string, prefix?: boolean, verdicts: string, by?: number[], via?: string, pattern?: string, whyUnknown?: string}} Ruling */
/** @typedef {{level: string, resource: string, name: string}} Question */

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

/** Returns a function that answers a question for a profile. @param {Question} question */
function answererOf({ level, resource, name }) {
  const verdictOf = (/** @type {Ruling} */ ruling) => ruling.verdicts[data.levels[resource].indexOf(level)];
  const mayCover = (/** @type {Ruling} */ ruling) => ruling.pattern && new RegExp(ruling.pattern, "is").test(name);
  const bearsOn = (/** @type {Ruling} */ ruling) => ruling.about === resource && (fit(ruling, name) >= 0 || mayCover(ruling));
  const byGroup = [];
  const inGroup = (group) => (byGroup[group] ??= data.groups[group].map((i) => data.rulings[i]).filter(bearsOn));
  return (profile) => {
    const rulings = profile.groups.flatMap(inGroup);
    const ruling = closest(rulings, name);
    const rival = rulings.find((other) => other.pattern && verdictOf(other) !== verdictOf(ruling));
    return rival ? { verdict: "u", ruling: rival } : { verdict: verdictOf(ruling), ruling };
  };
}

/** @param {{verdict: string, ruling: Ruling}} answer */
function renderAnswer({ verdict, ruling }) {
  if (verdict === "u") return ["unknown: " + ruling.whyUnknown, ...(ruling.pattern ? [", in ", ...renderDecider(ruling)] : [])];
  return [verdict === "a" ? "allowed by " : "denied by ", ...renderDecider(ruling)];
}

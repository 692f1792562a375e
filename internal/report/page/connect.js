// This file answers who can connect to a service: the services that are admitted, and the tokens that can get there.

/** @typedef {{who: string, verdict: string, reason: string, service?: string, except?: string[]}} Admission */
/** @typedef {{question: Question, verdict: string, ruling: Ruling, achieves: string}} Means */

/** Returns the names that a profile's rules allow or may allow it to write, and one name under each such prefix. */
function namesWrittenBy(profile) {
  const rulings = profile.groups.flatMap((group) => data.groups[group]).map((i) => data.rulings[i]);
  const mayWrite = (ruling) => ruling.about === "service" && ruling.verdicts[data.levels.service.indexOf("write")] !== "d";
  return rulings.filter(mayWrite).map((ruling) => (ruling.name ?? "") + (ruling.prefix ? "…" : ""));
}

/** Returns a function that finds a profile's surest means, if it has any. @param {string} name @param {Admission[]} admitted */
function meansFinder(name, admitted) {
  const answerers = new Map();
  function ask(profile, resource, name, achieves) {
    const question = { level: "write", resource, name };
    const key = resource + " " + name;
    if (!answerers.has(key)) answerers.set(key, answererOf(question));
    return { question, achieves, ...answerers.get(key)(profile) };
  }
  function posing(profile, /** @type {Admission} */ { service, except, verdict }) {
    const names = service === "*" ? namesWrittenBy(profile).filter((own) => !except?.includes(own)) : [service];
    const all = names.map((own) => ask(profile, "service", own, "pose as an admitted service"));
    return all.map((means) => ({ ...means, isCertain: verdict !== "unknown" }));
  }
  return (profile) => {
    const all = admitted.filter((admission) => admission.service).flatMap((admission) => posing(profile, admission));
    all.push({ ...ask(profile, "intention", name, "rewrite the intentions"), isCertain: true });
    const certain = all.find((means) => means.verdict === "a" && means.isCertain);
    const possible = all.find((means) => means.verdict !== "d");
    return certain ?? (possible && { ...possible, isCertain: false });
  };
}

/** @param {string} name */
function showConnections(name) {
  const { whyUnknown, destinations } = data.mesh;
  const asked = ["Who can connect to service \"", named(name), "\"?"];
  const twin = destinations?.find((other) => other.name !== name && other.name.toLowerCase() === name.toLowerCase());
  if (whyUnknown || twin) {
    const why = whyUnknown ?? `the intentions are for "${twin.name}", and Consul's answers disagree where only case differs`;
    byId("answer-summary").replaceChildren(element("span", "", ...asked, ` That is not known: ${why}.`));
    showList("answers", [], () => null, "");
    return;
  }
  const { admitted } = destinations.find((destination) => destination.name === name) ?? destinations.at(-1);
  const found = data.profiles.map(meansFinder(name, admitted));
  const certain = data.rows.filter((row) => found[row.profile]?.isCertain);
  const unknown = data.rows.filter((row) => found[row.profile]?.isCertain === false);
  const indirect = data.rows.filter((row) => !found[row.profile] && data.profiles[row.profile].administration);

  const services = admitted.map((admission) => admission.who).join(", ") || "none";
  const summary = element("span", "", ...asked, admitted.length > 3 ? ` Services: ${format(admitted.length)}.` : ` Admitted: ${services}.`);
  summary.append(` Tokens that can get there: ${countOf(certain)}.`, ...describeOthers(unknown, indirect));
  byId("answer-summary").replaceChildren(summary);

  function render(/** @type {Admission|Row} */ item) {
    if (item.who) {
      const className = item.verdict === "allowed" ? "allowed" : "unknown";
      return element("li", className, element("div", "who", named(item.who)), element("div", "", item.reason));
    }
    const means = found[item.profile];
    if (!means) return renderHolder(item, "indirect", { level: "write", resource: "intention", name }, asAdministrator(item));
    const reason = [`it ${means.isCertain ? "can" : "may be able to"} ${means.achieves}: `, ...renderQuestion(means.question), " is ", ...renderAnswer(means)];
    return renderHolder(item, means.isCertain ? "allowed" : "unknown", means.question, reason);
  }
  showList("answers", [...admitted, ...certain, ...unknown, ...indirect], render, "");
}

// This file answers who can do something.

/** @param {string} id @param {string[]} values */
function offer(id, values) {
  const chosenValue = values.includes(byId(id).value) ? byId(id).value : values.at(-1);
  byId(id).replaceChildren(...values.map((value) => element("option", "", value)));
  byId(id).value = chosenValue;
}

function chooseResource() {
  const resource = byId("ask-resource").value;
  offer("ask-level", [...(resource === "service" ? ["connect"] : []), ...data.levels[resource]]);
  byId("ask-name").hidden = !data.named.includes(resource);
  showAnswers();
}

/** Returns nothing until a name has been typed, if the resource has names. @returns {?Question} */
function askedQuestion() {
  const [level, resource] = [byId("ask-level").value, byId("ask-resource").value];
  if (byId("ask-name").hidden) return { level, resource, name: "" };
  const [name, prefix] = [byId("ask-name").value, byId("ask-prefix").checked && level !== "connect"];
  return name === "" && !prefix ? null : { level, resource, name, prefix };
}

/** Says how a name is taken, where it looks as if it meant something else. @param {?Question} question */
function cautionAbout(question) {
  const { name = "", prefix = false, resource = "" } = question ?? {};
  const cure = 'To ask about a prefix, tick "as a prefix".';
  if (name !== name.trim()) return "The name starts or ends with a space, which counts as a part of it.";
  if (name.includes("*") && !(resource === "intention" && name === "*")) return `A * is no wildcard, but a part of the name. ${prefix ? "Leave it out." : cure}`;
  return name.endsWith("/") && !prefix ? `This is the one name that ends in that slash. ${cure}` : "";
}

/** @param {Question} question */
const renderQuestion = ({ level, resource, name, prefix }) =>
  prefix ? [`${level} some ${resource} that starts with "`, named(name), '"'] : [`${level} ${resource}`, ...(name ? [' "', named(name), '"'] : [])];

/** @param {Row[]} unknown @param {Row[]} indirect */
function describeOthers(unknown, indirect) {
  const sentences = [];
  if (unknown.length > 0) sentences.push(` Unknown: ${countOf(unknown)}.`);
  if (indirect.length > 0) sentences.push(` Administrators who could get it: ${countOf(indirect)}.`);
  if (data.unseen.length > 0) sentences.push(` The access of ${data.unseen.join(", and of ")} is not known.`);
  return sentences;
}

/** @param {Row} row */
const asAdministrator = (row) => ["as an administrator, it " + data.profiles[row.profile].administration];

/** @param {Row} row @param {string} className @param {Question} question @param {(Node|string)[]} reason */
function renderHolder(row, className, question, reason) {
  const who = element("div", "who", ...renderWho(row, () => openPanel(row, question.resource, question)));
  return element("li", className, who, element("div", "", ...reason));
}

function showAnswers() {
  const question = askedQuestion();
  byId("ask-caution").textContent = cautionAbout(question);
  byId("ask-scope").hidden = byId("ask-name").hidden || byId("ask-level").value === "connect";
  byId("question-section").classList.toggle("unasked", !question);
  if (!question) {
    byId("answer-summary").textContent = "Type a name to see who has this access, and by which rule.";
    showList("answers", [], () => null, "");
    return;
  }
  if (question.level === "connect") {
    showConnections(question.name);
    return;
  }
  const answers = data.profiles.map(answererOf(question));
  const rowsWith = (verdict) => data.rows.filter((row) => answers[row.profile].verdict === verdict);
  const [allowed, unknown] = [rowsWith("a"), rowsWith("u")];
  const indirect = rowsWith("d").filter((row) => data.profiles[row.profile].administration);

  const summary = element("span", "", "Who can ", ...renderQuestion(question), `? Allowed: ${countOf(allowed)}.`);
  summary.append(...describeOthers(unknown, indirect));
  byId("answer-summary").replaceChildren(summary);

  function render(/** @type {Row} */ row) {
    const answer = answers[row.profile];
    const reason = answer.verdict === "d" ? asAdministrator(row) : renderAnswer(answer);
    return renderHolder(row, { a: "allowed", u: "unknown", d: "indirect" }[answer.verdict], question, reason);
  }
  showList("answers", [...allowed, ...unknown, ...indirect], render, "");
}

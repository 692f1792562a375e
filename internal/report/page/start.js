// This file fills the page in, and ties its controls to it.

showFacts("facts", data.facts);
showTiles();
showFindings();
byId("skipped-section").hidden = data.skipped.length === 0;
byId("skipped").append(...data.skipped.map(([ids, reason]) => element("li", "", reason + ".", element("code", "", ids))));
offer("ask-resource", data.resources);
byId("ask-resource").value = "key";
chooseResource();
byId("columns").append(...["token", ...data.resources].map((name) => element("th", "", name)));
showRows();
byId("default-policy").textContent = data.defaultPolicy;

byId("finding-search").addEventListener("input", showFindings);
byId("ask-resource").addEventListener("input", chooseResource);
byId("ask-level").addEventListener("input", showAnswers);
byId("ask-name").addEventListener("input", showAnswers);
byId("search").addEventListener("input", showRows);
byId("rule-search").addEventListener("input", showPaths);
byId("print").addEventListener("click", () => window.print());

// With the panel open, only that is printed.
for (const event of ["beforeprint", "afterprint"]) {
  window.addEventListener(event, () => {
    isPrinting = event === "beforeprint";
    const lists = byId("panel").open ? [showPaths] : [showFindings, showAnswers, showRows];
    lists.forEach((show) => show());
  });
}

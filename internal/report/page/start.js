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
byId("ask-prefix").addEventListener("input", showAnswers);
byId("search").addEventListener("input", () => {
  showRows();
  byId("rows").firstElementChild?.scrollIntoView({ block: "nearest" });
});
// The browser takes a row that is under the table's header to be in view.
byId("rows").addEventListener("focusin", ({ target }) => {
  const hidden = byId("columns").firstChild.getBoundingClientRect().bottom - target.getBoundingClientRect().top;
  if (hidden > 0) target.closest(".scroller").scrollBy(0, -hidden - 8);
});
byId("rule-search").addEventListener("input", showPaths);
byId("print").addEventListener("click", () => window.print());

// After Back, the browser may have filled the search boxes in again. Showing a list anew without need would lose the focus.
for (const [id, show] of [["finding-search", showFindings], ["search", showRows]]) {
  let shown = byId(id).value;
  byId(id).addEventListener("input", () => (shown = byId(id).value));
  window.addEventListener("pageshow", () => setTimeout(() => byId(id).value !== shown && show()));
}

// With the panel open, only that is printed.
for (const event of ["beforeprint", "afterprint"]) {
  window.addEventListener(event, () => {
    isPrinting = event === "beforeprint";
    const lists = byId("panel").open ? [showPaths] : [showFindings, showAnswers, showRows];
    lists.forEach((show) => show());
  });
}

// Shows the revision in force in an opset (#v13, ?ai.onnx=13), or compares two (#compare-11-13).
{
  const { element, keyedDiff, wordDiff, chosenOpset, opsets } = window.site;
  const byId = (id) => document.getElementById(id);
  const articles = [...document.querySelectorAll(".revision")];
  const sinceOf = (article) => Number(article.dataset.since);
  const inForce = (opset) => articles.find((article) => sinceOf(article) <= opset);
  const { domain, operator } = byId("sidebar").dataset;
  const [from, to] = [byId("compare-from"), byId("compare-to")];
  let shown = articles[0];

  // The page holds the changes from each revision to the next. Any two are the steps between.
  function steps(older, newer) {
    const between = articles.filter((each) => sinceOf(each) > older && sinceOf(each) <= newer);
    const rows = between.reverse().map((article) => {
      const link = element("a", { href: `#${article.id}` }, `In version ${sinceOf(article)}`);
      const changes = article.querySelector(".changes").cloneNode(true);
      return element("div", {}, element("dt", {}, link), element("dd", {}, changes));
    });
    return element("dl", { class: "rows compact" }, rows);
  }

  function differences(older, newer) {
    const { texts, revisions } = JSON.parse(byId("passages").textContent);
    const [before, after] = [older, newer].map(
      (since) => new Map(revisions[since].map(([label, at]) => [label, texts[at]])),
    );
    const [outline, ...labels] = new Set([...after.keys(), ...before.keys()]);
    const schema = keyedDiff(before.get(outline), after.get(outline));
    const docs = labels.flatMap((label) => {
      const diff = wordDiff(before.get(label) ?? "", after.get(label) ?? "");
      return diff ? [element("h4", {}, label), diff] : [];
    });
    return [
      element("h3", {}, "Structural changes"),
      steps(older, newer),
      ...(schema ? [element("h4", {}, `From ${older} to ${newer} at a glance`), schema] : []),
      element("h3", {}, "Documentation"),
      ...(docs.length ? docs : [element("p", { class: "quiet" }, "The text is the same.")]),
    ];
  }

  // Why the version shown is not the number asked for.
  function remark(opset) {
    const since = sinceOf(shown);
    if (!opset || opset === since) return "";
    if (opset < since) return `${operator} is not in opset ${opset}. This is version ${since}, the first here.`;
    if (opsets.get(domain).includes(opset)) return `Opset ${opset} uses version ${since}.`;
    return `This site does not have opset ${opset}. This is version ${since}, the last before it.`;
  }

  // Changes read from the older to the newer, so the controls and the address are put in that order.
  function comparedPair() {
    const asked = location.hash.match(/^#compare-(\d+)-(\d+)$/)?.slice(1).map(Number);
    if (!asked || articles.length < 2) return null;
    const pair = asked.sort((a, b) => a - b).map((opset) => sinceOf(inForce(opset) ?? articles.at(-1)));
    history.replaceState(null, "", `#compare-${pair.join("-")}`);
    return pair;
  }

  function route() {
    const pair = comparedPair();
    const target = byId(location.hash.slice(1));
    const opset = Number(location.hash.match(/^#v(\d+)(?:$|-)/)?.[1]) || (location.hash ? null : chosenOpset(domain));
    if (opset) shown = inForce(opset) ?? articles.at(-1);
    else if (!location.hash) shown = articles[0];

    for (const article of articles) article.hidden = Boolean(pair) || article !== shown;
    byId("in-force").textContent = remark(opset);
    byId("in-force").hidden = !remark(opset);
    if (articles.length > 1) showControls(pair);
    if (!pair) target?.scrollIntoView();
  }

  function showControls(pair) {
    for (const link of byId("versions").querySelectorAll("a")) {
      link.setAttribute("aria-current", !pair && link.hash === `#${shown.id}`);
    }
    byId("open-comparison").setAttribute("aria-current", Boolean(pair));
    byId("comparison").hidden = !pair;
    if (!pair) return;
    const [older, newer] = pair;
    [from.value, to.value] = pair;
    const same = [element("p", { class: "quiet" }, "Choose two different versions.")];
    byId("differences").replaceChildren(...(older === newer ? same : differences(older, newer)));
  }

  const compare = (pair) => (location.hash = `compare-${pair}`);
  for (const select of [from, to]) {
    select?.addEventListener("change", () => compare(`${from.value}-${to.value}`));
  }
  for (const button of document.querySelectorAll("[data-compare]")) {
    button.addEventListener("click", () => compare(button.dataset.compare));
  }
  byId("open-comparison")?.addEventListener("click", () => {
    const newer = Math.min(articles.indexOf(shown), articles.length - 2);
    compare(`${sinceOf(articles[newer + 1])}-${sinceOf(articles[newer])}`);
  });
  document.documentElement.classList.add("routed");
  addEventListener("hashchange", route);
  route();
}

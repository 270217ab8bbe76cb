// Shows the revision in force in an opset (#v13, ?ai.onnx=13), or compares two (#compare-11-13).
{
  const { element, keyedDiff, wordDiff, chosenOpset, opsets, modules } = window.site;
  const byId = (id) => document.getElementById(id);
  const articles = [...document.querySelectorAll(".revision")];
  const sinceOf = (article) => Number(article.dataset.since);
  const inForce = (opset) => articles.find((article) => sinceOf(article) <= opset);
  const { domain, operator } = byId("sidebar").dataset;
  const [from, to] = [byId("compare-from"), byId("compare-to")];
  let shown = articles[0];
  let opset = null;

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
      element("p", { class: "context" }, `What changed from version ${older} to version ${newer}.`),
      element("h3", {}, "Structural changes"),
      steps(older, newer),
      ...(schema ? [element("h4", {}, `From ${older} to ${newer} at a glance`), schema] : []),
      element("h3", {}, "Documentation"),
      ...(docs.length ? docs : [element("p", { class: "quiet" }, "The text is the same.")]),
    ];
  }

  // Why the version shown is not the number asked for.
  function remark() {
    const since = sinceOf(shown);
    const { status } = shown.dataset;
    if (opset >= since && ["removed", "withdrawn"].includes(status)) return `${operator} is not valid in opset ${opset}: version ${since} ${status === "removed" ? "removed it" : "was withdrawn"}.`;
    if (!opset || opset === since) return "";
    if (opset < since) return `${operator} is not in opset ${opset}. This is version ${since}, the first here.`;
    if (opsets.get(domain).includes(opset)) return `Opset ${opset} uses version ${since}.`;
    return `This site does not have opset ${opset}. This is version ${since}, the last before it.`;
  }

  // The samples import the opset's module, and the body that it expands to is open.
  function followOpset() {
    const used = opsets.get(domain).findLast((each) => each <= opset && inForce(each) === shown);
    const calls = shown.querySelector(".calls");
    if (calls) {
      const names = modules.get(domain);
      const first = opsets.get(domain).find((each) => each >= sinceOf(shown));
      const [before, after] = [calls.dataset.module ?? names[first], names[used ?? first]];
      for (const sample of calls.querySelectorAll("pre")) {
        const texts = document.createTreeWalker(sample, NodeFilter.SHOW_TEXT);
        while (texts.nextNode()) texts.currentNode.data = texts.currentNode.data.replace(new RegExp(`\\b${before}\\b`), after);
      }
      calls.dataset.module = after;
    }
    const bodies = [...shown.querySelectorAll("details[data-opset]")];
    const fitting = bodies.find(({ dataset }) => !used || dataset.opset <= used) ?? bodies.at(-1);
    // A jump within the page must not close what the reader has opened.
    if (shown.dataset.followed !== String(used)) for (const body of bodies) body.open = body === fitting;
    shown.dataset.followed = used;
  }

  // The pair keeps the reader's order, so that the boxes hold still while one chooses.
  function comparedPair() {
    const asked = location.hash.match(/^#compare-(\d+)-(\d+)$/)?.slice(1).map(Number);
    if (!asked || articles.length < 2) return null;
    const pair = asked.map((opset) => sinceOf(inForce(opset) ?? articles.at(-1)));
    history.replaceState(null, "", `#compare-${pair.join("-")}`);
    return pair;
  }

  function route() {
    const pair = comparedPair();
    const target = byId(location.hash.slice(1));
    const asked = Number(location.hash.match(/^#v(\d+)(?:$|-)/)?.[1]);
    // A link names a version. Where the reader's opset has that version, it is the one meant.
    const isVersion = articles.some((article) => sinceOf(article) === asked);
    const chosen = chosenOpset(domain);
    const kept = location.hash.includes("-") && inForce(opset) === shown && asked === sinceOf(shown);
    if (!kept) opset = !location.hash || (isVersion && inForce(chosen) === inForce(asked)) ? chosen : asked || null;
    if (opset) shown = inForce(opset) ?? articles.at(-1);
    else if (!location.hash) shown = articles[0];

    for (const article of articles) article.hidden = Boolean(pair) || article !== shown;
    byId("in-force").textContent = remark();
    byId("in-force").hidden = !remark();
    for (const marks of document.querySelectorAll("h1 [data-since]")) marks.hidden = sinceOf(marks) !== sinceOf(shown);
    followOpset();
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
    const [older, newer] = [...pair].sort((a, b) => a - b);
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

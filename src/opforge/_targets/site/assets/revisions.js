// Shows one revision at a time (#v13), or compares two (#compare-11-13).
{
  const { element, keyedDiff, wordDiff } = window.site;
  const byId = (id) => document.getElementById(id);
  const articles = [...document.querySelectorAll(".revision")];
  const sinceOf = (article) => Number(article.dataset.since);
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

  function route() {
    const pair = location.hash.match(/^#compare-(\d+)-(\d+)$/)?.slice(1);
    const comparing = Boolean(pair?.every((since) => byId(`v${since}`)));
    const target = byId(location.hash.slice(1));
    shown = target?.closest(".revision") ?? (location.hash ? shown : articles[0]);

    for (const article of articles) article.hidden = comparing || article !== shown;
    for (const link of byId("versions").querySelectorAll("a")) {
      link.setAttribute("aria-current", !comparing && link.hash === `#${shown.id}`);
    }
    byId("open-comparison").setAttribute("aria-current", comparing);
    byId("comparison").hidden = !comparing;

    if (comparing) {
      [from.value, to.value] = pair;
      const [older, newer] = pair.map(Number).sort((a, b) => a - b);
      const same = [element("p", { class: "quiet" }, "Choose two different versions.")];
      byId("differences").replaceChildren(...(older === newer ? same : differences(older, newer)));
    } else {
      target?.scrollIntoView();
    }
  }

  const compare = (pair) => (location.hash = `compare-${pair}`);
  for (const select of [from, to]) {
    select.addEventListener("change", () => compare(`${from.value}-${to.value}`));
  }
  for (const button of document.querySelectorAll("[data-compare]")) {
    button.addEventListener("click", () => compare(button.dataset.compare));
  }
  byId("open-comparison").addEventListener("click", () => {
    const newer = Math.min(articles.indexOf(shown), articles.length - 2);
    compare(`${sinceOf(articles[newer + 1])}-${sinceOf(articles[newer])}`);
  });
  document.documentElement.classList.add("routed");
  addEventListener("hashchange", route);
  route();
}

// Search over names, parameters and docs. "/" or Ctrl-K focuses it; arrows and Enter choose.
{
  const { element, operators, root } = window.site;
  const input = document.getElementById("search");
  const results = document.getElementById("results");
  const SHOWN = 40;

  const fold = (text) => text.toLowerCase();
  const squeeze = (text) => fold(text).replace(/[\s_.]/g, "");
  let entries = null;
  let chosen = 0;

  function prepare() {
    if (entries) return;
    entries = operators.map((operator) => ({
      operator,
      names: [operator.name, ...operator.aliases].map(squeeze),
      parameters: operator.parameters.map(fold),
      text: operator.summary,
      folded: fold(operator.summary),
    }));
    const docs = element("script", { src: `${root}assets/search-text.js` });
    docs.onload = () => {
      for (const entry of entries) {
        entry.text = window.operatorDocs[entry.operator.position];
        entry.folded = fold(entry.text);
      }
      if (!results.hidden) update(chosen);
    };
    document.head.append(docs);
  }

  function nameScore(entry, word) {
    if (!word) return 0;
    if (entry.names.includes(word)) return entry.names[0] === word ? 1000 : 900;
    if (entry.names.some((name) => name.startsWith(word))) return 500;
    return entry.names.some((name) => name.includes(word)) ? 200 : 0;
  }

  function wordScore(entry, word) {
    return (
      nameScore(entry, squeeze(word)) / 4 ||
      (entry.parameters.includes(word) && 40) ||
      (entry.parameters.some((name) => name.includes(word)) && 20) ||
      (entry.folded.includes(word) && 5) ||
      (fold(entry.operator.domain) === word && 1)
    );
  }

  function score(entry, query, words) {
    const whole = nameScore(entry, squeeze(query));
    if (whole) return whole;
    if (entry.parameters.includes(words.join("_"))) return 150;
    const scores = words.map((word) => wordScore(entry, word));
    if (!scores.every(Boolean)) return 0;
    const phrase = words.length > 1 && entry.folded.includes(query) ? 30 : 0;
    return scores.reduce((sum, each) => sum + each) / words.length + phrase;
  }

  // Why this operator matched: a parameter, a piece of its doc, or else just what it does.
  function evidence(entry, query, words) {
    const { operator } = entry;
    const word = words.find((each) => !nameScore(entry, squeeze(each)));
    if (!word || nameScore(entry, squeeze(query))) return [operator.summary];
    const phrase = words.length > 1 && entry.folded.includes(query);
    const sought = phrase ? query : word;
    const parameter =
      operator.parameters.find((name) => fold(name) === words.join("_")) ??
      operator.parameters.find((name) => fold(name).includes(sought));
    if (parameter) return [element("mark", {}, parameter), " · ", operator.summary];
    const at = entry.folded.indexOf(sought);
    if (at < 0) return [operator.summary];
    const start = at > 30 ? entry.text.lastIndexOf(" ", at - 20) + 1 : 0;
    return [
      (start ? "…" : "") + entry.text.slice(start, at),
      element("mark", {}, entry.text.slice(at, at + sought.length)),
      entry.text.slice(at + sought.length, at + 160),
    ];
  }

  function option(entry, position, query, words) {
    const { name, domain, address, status } = entry.operator;
    const heading = [element("b", {}, name), element("small", {}, `${domain} ${status}`.trim())];
    return element(
      "a",
      { href: root + address, role: "option", id: `result-${position}`, tabindex: -1 },
      element("span", {}, heading),
      element("span", { class: "quiet" }, evidence(entry, query, words)),
    );
  }

  function update(position = 0) {
    prepare();
    const query = fold(input.value.trim());
    show(Boolean(query));
    if (!query) return;
    const words = query.split(/\s+/);
    const found = entries
      .map((entry) => ({ entry, points: score(entry, query, words) }))
      .filter(({ points }) => points)
      .sort(
        (a, b) =>
          b.points - a.points || a.entry.operator.name.length - b.entry.operator.name.length,
      );
    results.replaceChildren(
      ...found.slice(0, SHOWN).map(({ entry }, at) => option(entry, at, query, words)),
    );
    if (found.length === 0 || found.length > SHOWN) {
      const note = found.length ? `${found.length - SHOWN} more; add a word.` : "No operator matches.";
      results.append(element("p", { class: "quiet", role: "status" }, note));
    }
    choose(position);
  }

  function show(visible) {
    results.hidden = !visible;
    input.setAttribute("aria-expanded", visible);
  }

  function choose(position) {
    const options = [...results.querySelectorAll("a")];
    if (!options.length) return input.removeAttribute("aria-activedescendant");
    chosen = (position + options.length) % options.length;
    options.forEach((each, at) => each.setAttribute("aria-selected", at === chosen));
    options[chosen].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options[chosen].id);
  }

  const KEYS = {
    ArrowDown: () => choose(chosen + 1),
    ArrowUp: () => choose(chosen - 1),
    Enter: () => results.hidden || results.querySelectorAll("a")[chosen]?.click(),
    Escape: () => {
      input.value = "";
      input.blur();
    },
  };

  input.addEventListener("input", () => update());
  input.addEventListener("focus", () => update());
  input.addEventListener("blur", () => show(false));
  input.addEventListener("keydown", (event) => {
    if (!KEYS[event.key] || event.isComposing) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  // A click must not blur the input, which would close the list before the click lands.
  results.addEventListener("mousedown", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => {
    const shortcut = event.key === "k" && (event.ctrlKey || event.metaKey);
    if (shortcut || (event.key === "/" && event.target !== input)) {
      event.preventDefault();
      input.focus();
      input.select();
    }
  });
}

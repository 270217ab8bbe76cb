// Search over names, parameters and docs. "/" or Ctrl-K focuses it; arrows and Enter choose.
{
  const { element, operators, root, ranking } = window.site;
  const input = document.getElementById("search");
  const results = document.getElementById("results");
  const SHOWN = 40;
  const DOCS_NOTE = {
    loading: "The docs are still loading: only names, summaries and parameters were searched.",
    failed: "The docs did not load: only names, summaries and parameters were searched.",
  };
  let entries = null;
  let docs = "loading";
  let chosen = 0;

  function prepare() {
    if (entries) return;
    entries = operators.map(ranking.entryOf);
    const script = element("script", { src: `${root}assets/search-text.js` });
    script.onload = script.onerror = () => {
      docs = window.operatorDocs ? "loaded" : "failed";
      if (window.operatorDocs) {
        for (const entry of entries) ranking.addDocs(entry, window.operatorDocs[entry.operator.position]);
      }
      if (!results.hidden) update(chosen);
    };
    document.head.append(script);
  }

  // Why this operator matched: a parameter, a piece of its doc, or else just what it does.
  function evidence({ parameter, passage, version }) {
    if (parameter) return [element("mark", {}, parameter), " · ", version.summary];
    if (!passage) return [version.summary];
    const { text, at, length } = passage;
    const start = at > 30 ? text.lastIndexOf(" ", at - 20) + 1 : 0;
    return [
      (start ? "…" : "") + text.slice(start, at),
      element("mark", {}, text.slice(at, at + length)),
      text.slice(at + length, at + 160),
    ];
  }

  function option(match, position) {
    const { operator, overload, version, opset, absent } = match;
    const older = version !== operator.versions[0];
    const remarks = [
      operator.domain,
      opset && (absent || version.status === "removed") ? `not in opset ${opset}` : (opset || older) && `version ${version.since}`,
      version.status,
      version.addedBy && `${version.addedBy} only`,
    ];
    const heading = [element("b", {}, overload?.title ?? operator.name), element("small", {}, remarks.filter(Boolean).join(" · "))];
    const id = overload?.id ?? ((opset || older) && `v${opset ?? version.since}`);
    const href = root + operator.address + (id ? `#${id}` : "");
    return element(
      "a",
      { href, role: "option", id: `result-${position}`, tabindex: -1 },
      element("span", {}, heading),
      element("span", { class: "quiet" }, evidence(match)),
    );
  }

  function update(position = 0) {
    prepare();
    const query = input.value.trim();
    show(Boolean(query));
    if (!query) return;
    const found = ranking.search(entries, query);
    results.replaceChildren(...found.slice(0, SHOWN).map(option));
    const notes = [
      found.length === 0 && docs === "loaded" && "No operator matches.",
      found.length > SHOWN && `${found.length - SHOWN} more; add a word.`,
      DOCS_NOTE[docs],
    ];
    for (const note of notes.filter(Boolean)) {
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
  // A result on this very page loads nothing, so the list would stay open.
  results.addEventListener("click", (event) => event.target.closest("a") && input.blur());
  document.addEventListener("keydown", (event) => {
    const shortcut = event.key === "k" && (event.ctrlKey || event.metaKey);
    if (shortcut || (event.key === "/" && !event.target.matches("input"))) {
      event.preventDefault();
      input.focus();
      input.select();
    }
  });
}

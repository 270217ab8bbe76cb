// What the other scripts share. They are classic scripts: modules do not load from file://.
window.site = {
  root: document.documentElement.dataset.root,

  opsets: new Map(window.domainOpsets),

  // The module that sample calls import, for each of a domain's opsets.
  modules: new Map(window.domainOpsets.map(([domain, , modules]) => [domain, modules])),

  // An operator's versions are newest first.
  operators: window.operatorRows.map(([name, domain, address, rows, aliases, parameters, overloads], position) => {
    let newer = "";
    const versions = rows.map(([since, status, addedBy, summary]) => {
      newer = summary ?? newer;
      return { since, status, addedBy, summary: newer };
    });
    return { name, domain, address, versions, aliases, parameters, overloads, position };
  }),

  // The opset that the reader chose for a domain. It travels in the address: ?ai.onnx=13.
  chosenOpset(domain) {
    const opset = Number(new URLSearchParams(location.search).get(domain));
    return window.site.opsets.get(domain)?.includes(opset) ? opset : null;
  },

  // Puts a choice into the address, or with "" takes it out.
  remember(key, value) {
    const address = new URL(location);
    if (value) address.searchParams.set(key, value);
    else address.searchParams.delete(key);
    history.replaceState(null, "", address);
  },

  // The version in force in an opset, or the newest; undefined before the first.
  versionIn: (operator, opset) => operator.versions.find(({ since }) => !opset || since <= opset),

  // Children that are strings become text, so nothing from a registry is ever parsed as HTML.
  element(tag, attributes, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    for (const child of children.flat()) node.append(child);
    return node;
  },
};

// A link within the site takes the chosen opsets along, however it is then opened.
for (const kind of ["pointerdown", "focusin", "click"]) {
  document.addEventListener(kind, ({ target }) => {
    const link = target.closest?.("a[href]");
    const written = link?.getAttribute("href");
    if (!written || written.startsWith("#")) return;
    // A link in a drawing is SVG, whose `href` is no string.
    const address = new URL(written, location);
    if (!address.href.startsWith(new URL(window.site.root || ".", location).href)) return;
    link.dataset.query ??= address.search;
    const query = new URLSearchParams(link.dataset.query);
    for (const domain of window.site.opsets.keys()) {
      const opset = window.site.chosenOpset(domain);
      if (opset && !query.has(domain)) query.set(domain, opset);
    }
    address.search = query;
    link.setAttribute("href", address);
  }, true);
}

// The address stays as it is, because its fragment says what the page shows.
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  document.getElementById("content").focus();
});

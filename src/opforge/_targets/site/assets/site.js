// What the other scripts share. They are classic scripts: modules do not load from file://.
window.site = {
  root: document.documentElement.dataset.root,

  operators: window.operatorRows.map(
    ([name, domain, address, status, summary, aliases, parameters], position) => ({
      name, domain, address, status, summary, aliases, parameters, position,
    }),
  ),

  // Children that are strings become text, so nothing from a registry is ever parsed as HTML.
  element(tag, attributes, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    for (const child of children.flat()) node.append(child);
    return node;
  },
};

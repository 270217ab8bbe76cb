// The operators of this page's domain. Written into each page, they would grow with their square.
{
  const { element, operators, root, chosenOpset, versionIn } = window.site;
  const sidebar = document.getElementById("sidebar");
  const { domain, operator: current } = sidebar.dataset;
  const opset = chosenOpset(domain);

  const links = operators
    .filter((each) => each.domain === domain && (versionIn(each, opset) || each.name === current))
    .map((operator) => {
      const { name, address } = operator;
      const { status, addedBy } = versionIn(operator, opset) ?? {};
      const title = addedBy ? `${name}: ${addedBy} only` : name;
      const link = element("a", { href: root + address, title }, name);
      if (status) link.classList.add("gone");
      if (addedBy) link.classList.add("addition");
      if (name === current) link.setAttribute("aria-current", "page");
      return link;
    });
  if (opset) sidebar.append(element("p", { class: "quiet" }, `Opset ${opset}`));
  sidebar.append(element("div", {}, links));

  const here = sidebar.querySelector("[aria-current]");
  if (here) sidebar.scrollTop = here.offsetTop - sidebar.clientHeight / 3;
}

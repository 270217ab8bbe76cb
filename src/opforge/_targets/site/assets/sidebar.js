// The operators of this page's domain. Written into each page, they would grow with their square.
{
  const { element, operators, root } = window.site;
  const sidebar = document.getElementById("sidebar");
  const { domain, operator: current } = sidebar.dataset;

  const links = operators
    .filter((operator) => operator.domain === domain)
    .map(({ name, address, status }) => {
      const link = element("a", { href: root + address, title: name }, name);
      if (status) link.className = "gone";
      if (name === current) link.setAttribute("aria-current", "page");
      return link;
    });
  sidebar.append(element("div", {}, links));

  const here = sidebar.querySelector("[aria-current]");
  if (here) sidebar.scrollTop = here.offsetTop - sidebar.clientHeight / 3;
}

// Narrows a domain's table to one opset. The address keeps the choice: index.html?ai.onnx=13.
{
  const { element } = window.site;

  function showRow(row, opset) {
    const versions = [...row.querySelectorAll(".versions a")];
    const inForce = opset ? versions.find((link) => Number(link.textContent) <= opset) : null;
    const valid = Boolean(inForce) && !inForce.classList.contains("gone");
    row.hidden = Boolean(opset) && !valid;
    for (const link of versions) link.classList.toggle("current", link === inForce);

    const name = row.querySelector("th a");
    name.setAttribute("href", valid ? inForce.getAttribute("href") : name.getAttribute("href").split("#")[0]);
    row.querySelector(".badge.news")?.remove();
    if (valid && Number(inForce.textContent) === opset) {
      const before = inForce.nextElementSibling;
      const word = before && !before.classList.contains("gone") ? "changed" : "new";
      name.after(element("span", { class: `badge news ${word}` }, word));
    }
  }

  function showOpset(section, opset) {
    const rows = [...section.querySelectorAll("tbody tr")];
    for (const row of rows) showRow(row, opset);
    section.classList.toggle("one-opset", Boolean(opset));
    const count = rows.filter((row) => !row.hidden).length;
    const scope = opset ? ` in opset ${opset}` : "";
    section.querySelector(".count").textContent = `${count} operator${count === 1 ? "" : "s"}${scope}`;
  }

  for (const select of document.querySelectorAll(".domain select")) {
    const section = select.closest(".domain");
    const { domain } = section.dataset;
    select.value = new URLSearchParams(location.search).get(domain) ?? "";
    if (select.value) showOpset(section, Number(select.value));
    else select.value = "";

    select.addEventListener("change", () => {
      showOpset(section, Number(select.value));
      const address = new URL(location);
      if (select.value) address.searchParams.set(domain, select.value);
      else address.searchParams.delete(domain);
      history.replaceState(null, "", address);
    });
  }
}

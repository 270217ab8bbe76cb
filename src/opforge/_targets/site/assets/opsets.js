// Narrows a domain's tables to one opset. The address keeps the choice: index.html?ai.onnx=13.
{
  const { element, chosenOpset, remember } = window.site;

  // Gives the row's standing in the opset: "valid", "withdrawn" or "absent".
  function showRow(row, opset) {
    const versions = [...row.querySelectorAll(".versions a")];
    const takenOver = opset > Number(row.dataset.last);
    const inForce = opset && !takenOver ? versions.find((link) => Number(link.textContent) <= opset) : null;
    const { status, event } = inForce?.dataset ?? {};
    const listed = Boolean(inForce) && status !== "removed";
    row.hidden = Boolean(opset) && !listed;
    for (const link of versions) link.classList.toggle("current", link === inForce);

    const name = row.querySelector("th a");
    name.dataset.newest ??= name.getAttribute("href");
    name.setAttribute("href", listed ? inForce.getAttribute("href") : name.dataset.newest);
    for (const badge of row.querySelectorAll(".badge.news")) badge.remove();
    const words = listed ? [Number(inForce.textContent) === opset && event, status] : [];
    name.after(...words.filter(Boolean).map((word) => element("span", { class: `badge news ${word}` }, word)));

    const summaries = [...row.querySelectorAll(".summary > span")];
    const own = summaries.find((each) => inForce && each.dataset.since === inForce.textContent);
    for (const summary of summaries) summary.hidden = summary !== (own ?? summaries[0]);
    return row.hidden ? "absent" : status === "withdrawn" ? status : "valid";
  }

  function showPart(part, opset) {
    const standings = [...part.querySelectorAll(".operators > tbody > tr")].map((row) => showRow(row, opset));
    const [valid, withdrawn] = ["valid", "withdrawn"].map((word) => standings.filter((s) => s === word).length);
    const scope = (opset ? ` in opset ${opset}` : "") + (withdrawn ? `, and ${withdrawn} withdrawn` : "");
    part.querySelector(".count")?.replaceChildren(`${valid} operator${valid === 1 ? "" : "s"}${scope}`);
  }

  function showOpset(section, opset) {
    section.classList.toggle("one-opset", Boolean(opset));
    for (const part of section.querySelectorAll(".part")) showPart(part, opset);
  }

  for (const select of document.querySelectorAll(".domain select")) {
    const section = select.closest(".domain");
    const { domain } = section.dataset;
    select.value = chosenOpset(domain) ?? "";
    if (select.value) showOpset(section, Number(select.value));

    select.addEventListener("change", () => {
      showOpset(section, Number(select.value));
      remember(domain, select.value);
    });
  }
}

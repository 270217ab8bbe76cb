// Narrows the support tables and recounts them. The address keeps the choice: ?ai.onnx=17&dtype=int8.
{
  const { element, chosenOpset, remember } = window.site;
  const [name, dtype, gaps] = ["name", "dtype", "gaps"].map((id) => document.getElementById(`support-${id}`));
  const WORDS = { kernel: "kernel", parts: "in parts", none: "none" };
  const dtypesOf = (node) => node.dataset.dtypes?.split(" ");

  const readRow = (row) => ({
    row,
    name: row.querySelector("a").textContent.toLowerCase(),
    dtypes: dtypesOf(row),
    cells: [...row.querySelectorAll('td[class^="by-"]')].map((cell) => ({
      cell,
      way: cell.className.replace("by-", ""),
      dtypes: dtypesOf(cell),
    })),
  });

  // A kernel for other dtypes is no kernel for the chosen one.
  function showCell({ cell, way, dtypes }, row, wanted) {
    if (!dtypes) return way;
    if (wanted && !dtypes.includes(wanted)) way = "parts" in row.dataset ? "parts" : "none";
    const listed = element("span", {}, wanted || dtypes.join(" "));
    cell.className = `by-${way}`;
    cell.replaceChildren(way === "kernel" ? listed : `${WORDS[way]}; kernels take ${dtypes.join(", ")}`);
    return way;
  }

  function showTotals(card, ways) {
    const count = (way) => ways.filter((each) => each === way).length;
    card.querySelector("b").textContent = count("kernel");
    const [all, parts, none] = card.querySelectorAll("output");
    [all.value, parts.value, none.value] = [ways.length, count("parts"), count("none")];
    for (const bar of card.querySelectorAll(".meter i")) {
      const share = count(bar.className.replace("by-", ""));
      bar.style.flex = share;
      bar.hidden = !share;
    }
  }

  // The totals follow the opset and the dtype. The name and the gaps only choose among the rows.
  function showPart({ part, rows }, opset) {
    const [wanted, sought] = [dtype?.value, name.value.trim().toLowerCase()];
    const counted = [];
    for (const { row, name, dtypes, cells } of rows) {
      const inForce = Number(row.dataset.since) <= opset && opset <= Number(row.dataset.last);
      const applies = inForce && (!wanted || !dtypes || dtypes.includes(wanted));
      const ways = applies ? cells.map((cell) => showCell(cell, row, wanted)) : [];
      if (applies) counted.push(ways);
      row.hidden = !applies || !name.includes(sought) || (gaps.checked && ways.every((way) => way === "kernel"));
    }
    part.querySelectorAll(".totals > div").forEach((card, at) => showTotals(card, counted.map((ways) => ways[at])));
    const empty = rows.every(({ row }) => row.hidden);
    part.querySelector("table").hidden = empty;
    part.hidden = empty && (Boolean(sought) || !counted.length);
    return !empty;
  }

  const sections = [...document.querySelectorAll(".domain")].map((section) => {
    const parts = [...section.querySelectorAll(".part")].map((part) => ({
      part,
      rows: [...part.querySelectorAll("tbody tr")].map(readRow),
    }));
    const select = section.querySelector("select");
    if (select) select.value = chosenOpset(section.dataset.domain) ?? section.dataset.opset;
    select?.addEventListener("change", () => remember(section.dataset.domain, select.value));
    return { section, parts, select };
  });

  function update() {
    for (const { section, parts, select } of sections) {
      const opset = Number(select?.value ?? section.dataset.opset);
      const any = parts.map((part) => showPart(part, opset)).some(Boolean);
      section.querySelector(".empty").hidden = any;
      section.hidden = !any && Boolean(name.value.trim()) && section !== sections[0].section;
      section.querySelector(".aside")?.toggleAttribute("hidden", opset <= Number(section.dataset.newest));
    }
  }

  if (dtype) {
    const asked = new URLSearchParams(location.search).get("dtype");
    dtype.value = [...dtype.options].some(({ value }) => value === asked) ? asked : "";
    dtype.addEventListener("change", () => remember("dtype", dtype.value));
  }
  document.getElementById("content").addEventListener("input", update);
  update();
}

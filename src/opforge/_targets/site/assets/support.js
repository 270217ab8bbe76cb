// Narrows the support tables and recounts them. The address alone holds the choices, as in
// ?ai.onnx=17&runtime=tract&dtype=int8. The controls and the tables both follow it, so they agree.
{
  const { element, chosenOpset, remember } = window.site;
  const form = document.querySelector(".filters");
  const controls = [...form.querySelectorAll("[name]")];
  const PRESENT = ["kernel", "limited", "wrong"];
  const WORDS = Object.fromEntries([...form.elements.verdict.options].map(({ value, text }) => [value, text]));
  const words = (text) => text?.split(" ");
  const wayOf = (node) => node.className.replace("by-", "");

  const readRow = (row) => ({
    row,
    name: row.querySelector("a").textContent,
    dtypes: words(row.dataset.dtypes),
    tags: JSON.parse(row.dataset.tags ?? "[]"),
    cells: [...row.querySelectorAll("td:not(.others)")],
  });

  const sections = [...document.querySelectorAll(".domain")].map((section) => ({
    section,
    domain: section.dataset.domain,
    select: section.querySelector("select"),
    columns: [...section.querySelector(".names").querySelectorAll("[data-column]")],
    parts: [...section.querySelectorAll(".part")].map((part) => ({
      part,
      rows: [...part.querySelectorAll("tbody tr")].map(readRow),
    })),
  }));

  // Sets the controls from the address. A value that is not among the options counts as none.
  function readChoices() {
    const asked = new URLSearchParams(location.search);
    const choices = { open: asked.get("open") };
    for (const control of controls) {
      const value = asked.get(control.name) ?? "";
      if (control.type === "checkbox") control.checked = Boolean(value);
      else if (control.value !== value) control.value = value;
      if (control.selectedIndex < 0) control.value = "";
      choices[control.name] = control.type === "checkbox" ? control.checked : control.value.trim();
    }
    return choices;
  }

  // A cell holds a verdict for each run of opsets. Shows the one that applies, and gives its way.
  function showCell(cell, allowed, opset, dtype, isCompact) {
    const spans = [...cell.querySelectorAll(":scope > div")];
    const span = spans.find((each) => opset <= Number(each.dataset.last));
    if (!span) return wayOf(cell);
    for (const each of spans) each.hidden = each !== span;
    const taken = words(span.querySelector(".taken")?.textContent);
    let { way } = span.dataset;
    if (taken && dtype) {
      const named = PRESENT.find((each) => words(span.dataset[each])?.includes(dtype));
      way = taken.includes(dtype) ? (named ?? way) : span.dataset.otherwise;
    }
    for (const remark of span.querySelectorAll("li")) {
      const about = words(remark.dataset.dtypes) ?? taken;
      remark.hidden = Boolean(dtype && about) && !about.includes(dtype);
    }
    const isPartial = way === "kernel" && !dtype && taken?.length < allowed.length;
    // A fault of int64 alone should not scare off those who compute in float32.
    const struck = way === "wrong" && isCompact && !dtype ? [...span.querySelectorAll(".taken b")] : [];
    const isConfined = struck.length > 0;
    let word = isPartial ? `${taken.length} of ${allowed.length} dtypes` : WORDS[way];
    if (isConfined) word = `wrong: ${struck.length > 1 ? `${struck.length} dtypes` : struck[0].textContent}`;
    span.querySelector(".way").textContent = cell.title = word;
    cell.toggleAttribute("data-confined", isConfined);
    span.querySelector(".taken")?.classList.toggle("instead", !PRESENT.includes(way));
    cell.className = `by-${way}`;
    return way;
  }

  function showTotals(cell, ways) {
    const count = (...wanted) => ways.filter((way) => wanted.includes(way)).length;
    cell.querySelector("b").textContent = count(...PRESENT);
    cell.querySelector("span output").value = ways.length;
    for (const bar of cell.querySelectorAll(".meter i")) {
      bar.style.flex = count(wayOf(bar));
      bar.hidden = !count(wayOf(bar));
    }
    for (const item of cell.querySelectorAll("li")) {
      item.querySelector("data").textContent = count(wayOf(item));
      item.hidden = !count(wayOf(item));
    }
  }

  // Where there are several columns, a row opens to say what each runtime does.
  function showDetails({ row, name, dtypes, cells }, { domain, columns }, isCompact, open) {
    const key = `${domain}/${name}`;
    const isOpen = isCompact && open === key;
    let button = row.querySelector("button");
    if (!button && dtypes) {
      button = element("button", { type: "button", "aria-label": `Details of ${name}`, value: key });
      row.cells[0].prepend(button);
    }
    button?.setAttribute("aria-expanded", isOpen);
    if (!isOpen) return;
    const entries = cells.map((cell, at) => {
      const verdict = cell.querySelector(":scope > div:not([hidden])") ?? cell;
      const content = [...verdict.children].map((child) => child.cloneNode(true));
      const title = element("dt", { class: "name" }, columns[at].textContent);
      return element("div", {}, title, element("dd", { class: cell.className }, content));
    });
    const list = element("dl", { class: "rows compact verdicts" }, entries);
    row.after(element("tr", { class: "details" }, element("td", { colspan: cells.length + 1 }, list)));
  }

  // The totals follow the opset, the dtype and the tag. The rest only choose among the rows.
  function showPart({ part, rows }, section, shown, opset, { name, dtype, tag, verdict, gaps, open }) {
    const isCompact = shown.filter(Boolean).length > 1;
    const counted = [];
    for (const entry of rows) {
      const { row, dtypes, tags, cells } = entry;
      const inForce = Number(row.dataset.since) <= opset && opset <= Number(row.dataset.last);
      row.hidden = !inForce || Boolean(dtype && !dtypes?.includes(dtype)) || Boolean(tag && !tags.includes(tag));
      if (row.hidden) continue;
      counted.push(cells.map((cell) => showCell(cell, dtypes, opset, dtype, isCompact)));
      cells.forEach((cell, at) => (cell.hidden = !shown[at]));
      const ways = counted.at(-1).filter((_, at) => shown[at]);
      row.hidden =
        !entry.name.toLowerCase().includes(name.toLowerCase()) ||
        Boolean(verdict && !ways.includes(verdict)) ||
        (gaps && ways.every((way) => PRESENT.includes(way)));
      if (!row.hidden) showDetails(entry, section, isCompact, open);
    }
    part.querySelectorAll(".names [data-column]").forEach((head, at) => (head.hidden = !shown[at]));
    part.querySelectorAll(".totals td:not(.others)").forEach((cell, at) => {
      cell.hidden = !shown[at];
      showTotals(cell, counted.map((ways) => ways[at]));
    });
    part.querySelector("table").classList.toggle("many", isCompact);
    const count = rows.filter(({ row }) => !row.hidden).length;
    part.hidden = !count;
    return count;
  }

  function showSection(entry, choices) {
    const { section, domain, select, columns, parts } = entry;
    const shown = columns.map(({ dataset }) => !choices.runtime || dataset.column === choices.runtime);
    const newest = columns.map(({ dataset }) => Number(dataset.newest));
    const opset = chosenOpset(domain) ?? Math.min(...newest.filter((_, at) => shown[at]));
    if (select) select.value = opset;
    section.querySelector(".shared")?.toggleAttribute("hidden", Boolean(chosenOpset(domain) || choices.runtime));
    section.querySelectorAll(".aside").forEach((aside, at) => (aside.hidden = !shown[at] || opset <= newest[at]));
    const counts = shown.includes(true) ? parts.map((part) => showPart(part, entry, shown, opset, choices)) : [];
    const count = counts.reduce((sum, each) => sum + each, 0);
    const isNarrowed = choices.name || choices.verdict || choices.gaps;
    section.querySelector(".count").textContent = isNarrowed ? `${count.toLocaleString("en")} shown` : "";
    // A section stays while its opset can be changed to bring rows back.
    section.hidden = !count && !(shown.includes(true) && (chosenOpset(domain) || entry === sections[0]));
    document.querySelector(`.pills a[href="#${CSS.escape(section.id)}"]`)?.toggleAttribute("hidden", section.hidden);
    return count;
  }

  function update() {
    const choices = readChoices();
    document.querySelector(".details")?.remove();
    form.querySelector("button").hidden = !controls.some(({ name }) => choices[name]);
    const about = document.querySelector(".about");
    if (about && about.dataset.runtime !== choices.runtime) {
      about.dataset.runtime = choices.runtime ?? "";
      about.firstElementChild.classList.toggle("unneeded", Boolean(choices.runtime));
      about.open = Boolean(choices.runtime) || about.firstElementChild.hidden;
    }
    for (const card of document.querySelectorAll(".runtimes > div")) {
      card.hidden = Boolean(choices.runtime) && card.dataset.column !== choices.runtime;
    }
    document.querySelector(".empty").hidden = sections.map((each) => showSection(each, choices)).some(Boolean);
  }

  function choose(key, value) {
    remember(key, value);
    update();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    for (const { name } of controls) remember(name, "");
    update();
  });
  form.addEventListener("input", ({ target }) => choose(target.name, target.type === "checkbox" && !target.checked ? "" : target.value));
  for (const { section, domain, select } of sections) {
    select?.addEventListener("change", () => choose(domain, select.value));
    section.addEventListener("click", (event) => {
      const { target } = event;
      // A runtime's name, or one of its totals, adds to the choices. Back undoes that.
      const link = target.closest("thead a");
      if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
        event.preventDefault();
        history.pushState(null, "", location.href);
        // The totals were counted in this opset, which one runtime alone might not default to.
        if (select) remember(domain, select.value);
        for (const key of ["name", "gaps", "open"]) remember(key, "");
        for (const key of ["runtime", "verdict"]) remember(key, new URL(link.href).searchParams.get(key));
        return update();
      }
      const button = !target.closest("a") && target.closest(".many tbody tr")?.querySelector("button");
      if (!button) return;
      // Closing a row above would pull this one from under the pointer.
      const before = button.getBoundingClientRect().top;
      choose("open", button.getAttribute("aria-expanded") === "true" ? "" : button.value);
      scrollBy(0, button.getBoundingClientRect().top - before);
    });
  }
  // The column heads stick below the controls, which may take several lines.
  new ResizeObserver(() => document.body.style.setProperty("--filters", `${form.offsetHeight}px`)).observe(form);
  for (const kind of ["pageshow", "popstate"]) addEventListener(kind, update);
  update();
}

// Narrows the index to the overloads with a tag or a kernel: index.html?tag=core&kernel=MPS.
{
  const form = document.getElementById("narrow");
  const composites = form.dataset.composites.split(" ");
  const has = (link, fact, word) => link.dataset[fact].split(" ").includes(word);
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

  function matches(link) {
    const { tag, kernel, composite } = form.elements;
    const kernels = [kernel.value, ...(composite.checked ? composites : [])];
    return (
      (!tag.value || has(link, "tag", tag.value)) &&
      (!kernel.value || kernels.some((each) => has(link, "kernel", each)))
    );
  }

  function show() {
    form.elements.composite.parentElement.hidden = !form.elements.kernel.value;
    for (const section of document.querySelectorAll(".domain:has(.overloads)")) {
      let [names, overloads] = [0, 0];
      for (const cell of section.querySelectorAll(".overloads")) {
        const links = [...cell.children];
        for (const link of links) link.hidden = !matches(link);
        const shown = links.filter((link) => !link.hidden).length;
        cell.parentElement.hidden = !shown;
        names += Boolean(shown);
        overloads += shown;
      }
      section.querySelector(".count").textContent = `${counted(names, "name")}, ${counted(overloads, "overload")}`;
      section.querySelector("table").hidden = !names;
      const pill = document.querySelector(`.pills a[href="#${CSS.escape(section.id)}"]`);
      pill?.querySelector("small").replaceChildren(names);
      // The first domain stays, to say that nothing matches.
      section.hidden = !names && section !== document.querySelector(".domain");
      if (pill) pill.hidden = section.hidden;
    }
  }

  const asked = new URLSearchParams(location.search);
  for (const select of form.querySelectorAll("select")) {
    select.value = asked.get(select.name) ?? "";
    // A value that is not among the options would leave the box blank.
    if (!select.value) select.value = "";
  }
  form.elements.composite.checked = asked.has("composite");
  show();
  form.addEventListener("change", ({ target }) => {
    show();
    window.site.remember(target.name, target.type === "checkbox" ? target.checked && "1" : target.value);
  });
}

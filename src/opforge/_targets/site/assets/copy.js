// A button that copies each sample call, example and function body.
for (const listing of document.querySelectorAll("pre.code[tabindex]")) {
  const { element } = window.site;
  const button = element("button", { type: "button", "aria-live": "polite" }, "Copy");
  const frame = element("div", { class: "copyable" });
  listing.replaceWith(frame);
  frame.append(listing, button);

  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(listing.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(listing);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

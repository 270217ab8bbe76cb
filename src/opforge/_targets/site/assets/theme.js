// Runs before the first paint, so that the page never flashes in the wrong colours.
{
  const root = document.documentElement;
  root.classList.add("js");

  // Storage throws where a browser denies it to local files.
  const attempt = (action) => {
    try {
      return action();
    } catch {
      return null;
    }
  };
  const chosen = attempt(() => localStorage.getItem("opforge-theme"));
  if (chosen) root.dataset.theme = chosen;

  document.addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
    attempt(() => localStorage.setItem("opforge-theme", root.dataset.theme));
  });
}

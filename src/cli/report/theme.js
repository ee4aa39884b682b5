// The light and the dark theme, and the styles of curves. The colours themselves are in page.css.

const COLOURS = 8;
const DASHES = [[], [9, 4], [2, 3], [11, 3, 2, 3], [5, 7], [12, 3, 2, 3, 2, 3]];

const ink = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The style of the `index`th curve of a plot. When the colours run out, the dash changes. */
const styleOf = index => ({ colour: `curve-${index % COLOURS}`, dash: DASHES[Math.floor(index / COLOURS) % DASHES.length] });

function themeSwitch() {
  const [themes, system] = [["auto", "light", "dark"], matchMedia("(prefers-color-scheme: dark)")];
  let chosen;
  const apply = theme => {
    document.documentElement.dataset.theme = theme !== "auto" ? theme : system.matches ? "dark" : "light";
    tell(liveViews(), "draw");
  };
  system.addEventListener("change", () => apply(chosen));
  addEventListener("beforeprint", () => apply("light"));
  addEventListener("afterprint", () => apply(chosen));
  return html("div", { class: "tools", role: "group", "aria-label": "Theme" },
    choice(themes, index => apply((chosen = themes[index]))));
}

// The picture of picture.rs, with layers that can be hidden.

/** What can be hidden besides the metals, by the picture's classes. */
const MARKS = [
  ["vias", ".vias"], ["left out", ".left-out"], ["box", ".box"], ["drawn dielectrics", ".dielectric"],
  ["ports and parts", ".port, text[font-weight]"], ["reference planes", ".plane"], ["feeds, continued", ".feeds"],
];

function layoutPicture(source) {
  const picture = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  const drawn = selector => [...picture.querySelectorAll(selector)].filter(one => one.getAttribute("d") !== "");
  // The legend is all that has neither a class nor bold type. It names the drawn metals first, from the top down.
  const legend = drawn("path:not([class]), text:not([font-weight])");
  const captions = legend.filter(one => one.localName === "text").map(one => one.textContent);
  const layers = [
    ...drawn(".mesh").reverse().map((metal, index) => [captions[index], [metal]]),
    ...MARKS.map(([name, selector]) => [name, drawn(selector)]).filter(([, parts]) => parts.length),
  ];
  const size = [picture.viewBox.baseVal.width, parseFloat(legend[0].getAttribute("d").split(" ")[1])];

  // The page shows a copy in its own colours and type size, with the buttons for a legend.
  const shown = filled(picture.cloneNode(false), { width: "100%" });
  const copies = new Map(drawn("[class], text[font-weight]").map(part => [part, part.cloneNode(true)]));
  shown.append(...copies.values());
  const plane = new Plane(size.map(side => side / 2), () => view.draw());
  const draw = () => {
    const width = view.clientWidth;
    const height = Math.round(clamped(width * size[1] / size[0], 200, 1.3 * plotHeight(width)));
    plane.fit(width, height, 0);
    const [left, top] = plane.pointAt([0, 0]);
    const box = [left + size[0] / 2, size[1] / 2 - top, width / plane.scale, height / plane.scale];
    filled(shown, { height, viewBox: box.join(" "), "font-size": 14 / plane.scale, "stroke-width": 3 / plane.scale });
  };
  const view = live("plot picture", { draw }, shown);

  const layer = ([name, parts]) => {
    const [fill, outline] = ["fill", "stroke"].map(paint => parts[0].getAttribute(paint));
    const swatch = html("span", { class: "swatch", style: `background: ${fill && fill !== "none" ? fill : outline}` });
    const change = isOn => parts.flatMap(part => [part, copies.get(part)]).forEach(one => one.setAttribute("display", isOn ? "inline" : "none"));
    return filled(toggle([swatch, name], true, change), { class: "layer" });
  };
  const save = () => download("Layout", "svg", new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" }));
  return plotFigure("Mesh and ports", view, { ...plane.actions, isZoomed: () => plane.isZoomed },
    { saveButton: button("SVG", save, "Save as SVG"), above: controls(layers.map(layer)), below: note(captions.at(-1)) });
}

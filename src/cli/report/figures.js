// The frame round a plot or a table, with the buttons that save it.

const LINE_HEIGHT = 20;

function download(title, extension, blob) {
  const stem = `${data.name.replace(/\.[^.]*$/, "")} ${title}`.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "");
  const href = URL.createObjectURL(blob);
  html("a", { href, download: `${stem}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** An apostrophe keeps a spreadsheet from running text as a formula, also where it splits at semicolons. */
function csvCell(value) {
  if (typeof value !== "string") return isNumber(value) ? String(Number(value.toPrecision(12))) : "";
  return `"${value.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'").replaceAll('"', '""')}"`;
}

/** The byte order mark tells Excel that it is UTF-8. */
const csvButton = (title, rows) => button("CSV", () => {
  const lines = rows().map(cells => `${cells.map(csvCell).join(",")}\r\n`);
  download(title, "csv", new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
}, "Save as CSV");

/** A plot's canvas under its title, and above the `lines` of its readout. */
function captioned(title, plot, lines) {
  const [margin, canvas] = [14, html("canvas")];
  const [width, height] = [plot.width, plot.height].map(side => side / devicePixelRatio);
  const ruler = Object.assign(canvas.getContext("2d"), { font: FONT });
  const lengthOf = text => ruler.measureText(text).width;
  const heading = [`${data.name}: ${title}`, ...data.set.map(pair => pair.join(" = "))].join(", ");
  const starts = [margin + 38];
  lines[0]?.cells.forEach((_, column) => starts.push(starts.at(-1) + 18 + most(lines.map(one => lengthOf(one.cells[column])))));
  const top = margin + LINE_HEIGHT + height;
  const size = [most([width, lengthOf(heading), starts.at(-1)]) + 2 * margin, top + LINE_HEIGHT * lines.length + margin];
  const pen = penOf(canvas, ...size);
  pen.fillStyle = ink("card");
  pen.fillRect(0, 0, ...size);
  write(pen, heading, [margin, margin + 6], "left", "ink");
  pen.drawImage(plot, margin, margin + LINE_HEIGHT, width, height);
  lines.forEach(({ one, cells }, index) => {
    const y = top + LINE_HEIGHT * (index + 0.5);
    if (one) drawSample(pen, one, [margin, y]);
    cells.forEach((text, column) => write(pen, text, [starts[column], y], "left", "ink"));
  });
  return canvas;
}

/**
 * `view` is a live view, and `on` its gestures' actions with `isZoomed()`. `rows()` gives its table, and
 * `saveButton` takes the place of the one for PNG. `above` and `below` go round it.
 */
function plotFigure(title, view, on, { rows, saveButton, above, below }) {
  const reset = button("Reset", () => (on.reset(), view.focus()), "Reset the zoom");
  const wide = toggle("Wide", false, isOn => element.classList.toggle("wide", isOn));
  const png = () => captioned(title, view.querySelector("canvas"), below?.lines?.() ?? [])
    .toBlob(blob => download(title, "png", blob));
  const draw = view.draw;
  view.draw = () => {
    draw();
    reset.disabled = !on.isZoomed();
  };
  // A screen reader speaks only the readout of the plot that is in use.
  const speak = manner => () => below?.setAttribute("aria-live", manner);
  filled(gestures(view, on), { "aria-label": title, focus: speak("polite"), blur: speak("off") });
  const tools = [reset, filled(wide, { class: "widen" }), saveButton ?? button("PNG", png, "Save as PNG"), rows && csvButton(title, rows)];
  const element = figure(title, tools, above, view, below);
  return element;
}

/** `rows` are pairs of a name and a value, as text. */
const tableFigure = (title, rows) => figure(title, csvButton(title, () => rows), table(rows));

// Drawing on a canvas, in CSS pixels.

const FONT = "13px system-ui, sans-serif";
const HEAT = [[38, 30, 110], [112, 34, 136], [196, 58, 96], [247, 140, 40], [252, 240, 140]];
const BAR_HEIGHT = 58;

const plotHeight = width => Math.round(clamped(0.58 * width, 260, 560));

/** Sizes and clears a canvas. */
function penOf(canvas, width, height) {
  [canvas.width, canvas.height] = [width, height].map(side => Math.round(side * devicePixelRatio));
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** A rim in the background's colour keeps it readable over lines. */
function write(pen, text, [x, y], align = "center", colour = "muted") {
  Object.assign(pen, { font: FONT, textAlign: align, textBaseline: "middle", lineJoin: "round", lineWidth: 3 });
  Object.assign(pen, { strokeStyle: ink("card"), fillStyle: ink(colour) });
  pen.setLineDash([]);
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

function stroke(pen, { colour, dash = [], width = 1 }) {
  Object.assign(pen, { strokeStyle: ink(colour), lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dash);
  pen.stroke();
}

/** The pen lifts at every `null`. */
function line(pen, points, style) {
  pen.beginPath();
  points.forEach((point, index) => point && (points[index - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
  stroke(pen, style);
}

function circle(pen, [x, y], radius, colour, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (fill) (pen.fillStyle = ink(fill)), pen.fill();
  stroke(pen, { colour });
}

function polygon(pen, points, colour) {
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  pen.closePath();
  pen.fillStyle = pen.strokeStyle = colour;
  pen.lineWidth = 0.5;
  pen.fill();
  pen.stroke();
}

/** The colour of a share from 0 to 1. */
function heat(share, brightness = 1) {
  const place = clamped(share || 0, 0, 1) * (HEAT.length - 1);
  const low = Math.min(Math.floor(place), HEAT.length - 2);
  const parts = HEAT[low].map((part, i) => brightness * (part + (place - low) * (HEAT[low + 1][i] - part)));
  return `rgb(${parts.map(Math.round)})`;
}

/** Fills a strip from `top` down. `ticks` are evenly spaced texts. A clipped bar ends in an arrowhead. */
function colourBar(pen, width, top, caption, ticks, isClipped) {
  const length = Math.min(width - 64, 380);
  const [left, y] = [(width - length) / 2, top + 24];
  pen.clearRect(0, top, width, BAR_HEIGHT);
  const colours = pen.createLinearGradient(left, 0, left + length, 0);
  HEAT.forEach((_, index) => colours.addColorStop(index / (HEAT.length - 1), heat(index / (HEAT.length - 1))));
  pen.fillStyle = colours;
  pen.fillRect(left, y, length, 12);
  if (isClipped) {
    polygon(pen, [[left + length + 2, y - 2], [left + length + 16, y + 6], [left + length + 2, y + 14]], heat(1));
    stroke(pen, { colour: "muted" });
  }
  write(pen, caption, [width / 2, top + 12]);
  ticks.forEach((text, index) => write(pen, text, [left + length * index / (ticks.length - 1), y + 24]));
}

// The surface current on the metals, and the field in planes' openings, seen from above.

/** Edge cells are narrow and carry far more, so the scale ends where this share of the area lies above it. */
const BRIGHTEST_AREA = 0.01;
const CURRENT_DECIBELS = 40;
const ARROW_PITCH = 20;
/** Cells are filled in this many colours, a path for each, so that a large mesh stays quick to zoom. */
const SHADES = 128;

function areaOf(corners) {
  const cross = ([x, y], index) => x * corners.at(index - 1)[1] - y * corners.at(index - 1)[0];
  return Math.abs(corners.map(cross).reduce((a, b) => a + b)) / 2;
}

function isInside([x, y], corners) {
  const sides = corners.map(([ax, ay], index) => {
    const [bx, by] = corners.at(index - 1);
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax);
  });
  return sides.every(side => side >= 0) || sides.every(side => side <= 0);
}

function scaleTop(cells) {
  const strongest = cells.toSorted((a, b) => b.size - a.size);
  let area = BRIGHTEST_AREA * cells.reduce((sum, cell) => sum + cell.area, 0);
  return strongest.find(cell => (area -= cell.area) <= 0).size || 1;
}

/** The phase at which the current is strongest as a whole. */
function strongestPhase(cells) {
  let [re, im] = [0, 0];
  for (const { area, current: [a, b, c, d] } of cells) {
    re += area * (a * a - b * b + c * c - d * d);
    im += area * 2 * (a * b + c * d);
  }
  return Math.round(degrees(-Math.atan2(im, re) / 2) + 360) % 360;
}

/** The points of a grid on the screen that lie on metal, each with the last of `cells` there. */
function arrowSites(cells, plane) {
  const sites = new Map();
  for (const cell of cells) {
    const corners = cell.corners.map(corner => plane.place(corner).map(pixels => pixels / ARROW_PITCH));
    const [across, down] = [0, 1].map(axis => {
      const parts = corners.map(corner => corner[axis]);
      return [Math.ceil(Math.max(least(parts), 0)), Math.min(most(parts), 2 * plane.middle[axis] / ARROW_PITCH)];
    });
    for (let i = across[0]; i < across[1]; i++) {
      for (let j = down[0]; j < down[1]; j++) {
        if (isInside([i, j], corners)) sites.set(`${i} ${j}`, { site: [i * ARROW_PITCH, j * ARROW_PITCH], cell });
      }
    }
  }
  return [...sites.values()];
}

function drawArrow(pen, { site: [x, y], cell: { current: [a, b, c, d], size, share } }, phase) {
  const [cos, sin] = [Math.cos(phase), Math.sin(phase)];
  const [u, v] = [a * cos - b * sin, d * sin - c * cos].map(part => 0.42 * ARROW_PITCH * part / size);
  pen.strokeStyle = share > 0.7 ? "#000000b0" : "#ffffffc0";
  pen.lineWidth = 1;
  pen.stroke(new Path2D(`M${x - u} ${y - v}L${x + u} ${y + v}
    m${-0.6 * u - 0.35 * v} ${-0.6 * v + 0.35 * u}L${x + u} ${y + v}l${-0.6 * u + 0.35 * v} ${-0.6 * v - 0.35 * u}`));
}

/** A scale for each unit among `sheets`: currents share one, and fields another. */
function colourScales(sheets, isLinear) {
  return [...new Set(sheets.map(sheet => sheet.unit))].map(unit => {
    const own = sheets.filter(sheet => sheet.unit === unit);
    const top = most(own.map(sheet => scaleTop(sheet.cells)));
    const peak = most(own.flatMap(sheet => sheet.cells.map(cell => cell.size)));
    const [multiple, name] = prefixed(top, unit);
    const isClipped = peak > top;
    const tick = share => number(top / multiple * (isLinear ? share : 10 ** (CURRENT_DECIBELS * (share - 1) / 20)), 2);
    return {
      unit,
      isClipped,
      share: size => clamped(isLinear ? size / top : 1 + decibels(size / top) / CURRENT_DECIBELS, 0, 1),
      ticks: [...[0, 0.25, 0.5, 0.75].map(tick), `${isClipped ? "≥ " : ""}${tick(1)}`],
      caption: `${unit === "A/m" ? "Current" : "Field"} in ${name}${isClipped ? ", clipped: the peak is" : ", up to"} ${quantity(peak, unit, 3)}`,
    };
  });
}

/** Gives each cell its `share` of the scale, and returns pairs of a colour and a path. */
function shaded(sheet, scale) {
  const paths = new Map();
  for (const cell of sheet.cells) {
    cell.share = Math.round(SHADES * scale.share(cell.size)) / SHADES;
    if (!paths.has(cell.share)) paths.set(cell.share, new Path2D());
    const path = paths.get(cell.share);
    path.moveTo(...cell.corners.at(-1));
    cell.corners.forEach(corner => path.lineTo(...corner));
  }
  return [...paths].map(([share, path]) => [heat(share), path]);
}

/** `currents` are by metal and cell, from the bottom up. `kept` outlives the map: { hidden, isLinear }. */
function currentMap(metals, currents, unit, kept) {
  const corners = metals.flatMap(metal => metal.cells.flat());
  if (!corners.length) return null;
  const [low, high] = [least, most].map(end => [0, 1].map(axis => end(corners.map(corner => corner[axis]))));
  const middle = [0, 1].map(axis => (low[axis] + high[axis]) / 2);
  const inFile = point => point.map((part, axis) => part + middle[axis]);
  const sheets = metals.map((metal, index) => ({
    ...metal,
    index,
    cells: metal.cells.map((outline, cell) => {
      const corners = outline.map(([x, y]) => [x - middle[0], y - middle[1]]);
      const current = currents[index][cell].map(part => part * metal.scale);
      return { metal, corners, current, area: areaOf(corners), size: Math.hypot(...current) };
    }),
  })).filter(sheet => sheet.cells.length);
  let phase = strongestPhase(sheets.at(-1).cells);
  let cells, scales, paths;
  const [canvas, reading] = [html("canvas", { role: "img" }), note()];
  const plane = new Plane([0, 1].map(axis => high[axis] - middle[axis]), () => view.draw());

  const shade = () => {
    const shown = sheets.filter(sheet => !kept.hidden.has(sheet.index));
    [cells, scales] = [shown.flatMap(sheet => sheet.cells), colourScales(shown, kept.isLinear)];
    paths = shown.flatMap(sheet => shaded(sheet, scales.find(scale => scale.unit === sheet.unit)));
    canvas.setAttribute("aria-label", scales.map(scale => scale.caption).join(". "));
    tell([view], "draw");
  };
  const draw = () => {
    const width = view.clientWidth;
    const height = Math.round(clamped(width * plane.half[1] / plane.half[0], 200, 1.2 * plotHeight(width)));
    const pen = penOf(canvas, width, height + BAR_HEIGHT * scales.length);
    plane.fit(width, height, 8);
    pen.save();
    pen.transform(plane.scale, 0, 0, -plane.scale, ...plane.place([0, 0]));
    pen.lineWidth = 0.5 / plane.scale;
    for (const [colour, path] of paths) {
      pen.fillStyle = pen.strokeStyle = colour;
      pen.fill(path);
      pen.stroke(path);
    }
    pen.restore();
    arrowSites(cells, plane).forEach(arrow => drawArrow(pen, arrow, radians(phase)));
    scales.forEach((scale, index) => colourBar(pen, width, height + BAR_HEIGHT * index, scale.caption, scale.ticks, scale.isClipped));
    point(null);
  };
  const point = pixels => {
    const at = pixels && pixels[1] < 2 * plane.middle[1] && plane.pointAt(pixels);
    const cell = at && cells.findLast(own => isInside(at, own.corners));
    refill(reading, cell
      ? `${quantity(cell.size, cell.metal.unit, 3)} at [${inFile(at).map(part => number(part, 5)).join(", ")}] ${unit.name}, ${cell.metal.name}`
      : `Colour is the amplitude. Arrows show the direction at ωt = ${phase}°.`);
  };
  const view = live("plot", { draw }, canvas);

  const centreOf = ({ corners }) => [0, 1].map(axis => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
  const rows = () => [
    ["layer", `x in ${unit.name}`, `y in ${unit.name}`, "unit", "amplitude", "x real", "x imaginary", "y real", "y imaginary"],
    ...cells.map(cell => [cell.metal.name, ...inFile(centreOf(cell)), cell.metal.unit, cell.size, ...cell.current]),
  ];
  const layer = ({ name, index }) => toggle(name, !kept.hidden.has(index), isOn => (kept.hidden[isOn ? "delete" : "add"](index), shade()));
  const slider = html("input", { type: "range", max: 360, value: phase, input: () => ((phase = slider.valueAsNumber), view.draw()) });
  const above = controls(
    sheets.toReversed().map(layer),
    choice(["linear", "log"], index => ((kept.isLinear = index === 0), shade()), kept.isLinear ? 0 : 1),
    html("label", {}, "phase ", slider));
  return plotFigure("Surface current", view, { ...plane.actions, point, isZoomed: () => plane.isZoomed },
    { rows, above, below: filled(reading, { class: "reading" }) });
}

// Cuts through a pattern, and the whole of it in three dimensions.

const SOLID_DECIBELS = 30;
/** The names of the first five values of a cut's points. The sixth is the axial ratio. */
const PARTS = ["total", "θ", "φ", "right-hand", "left-hand"];

/** `parts` index the cut's values, and `top` is the gain at the rim. */
function cutChart(angle, cut, parts, top) {
  const series = parts.map(part => ({
    name: PARTS[part], ...styleOf(part), x: angle.rows, y: cut.points.map(point => point[part]),
    // The total often lies under one of its parts.
    ...(part === 0 && { colour: "frame", width: 6 }),
  }));
  return polarChart(`Gain in dBi at φ = ${cut.phi}°`, angle, series, top);
}

/** It is left out where there is next to no field. */
function axialRatioChart(angle, cuts, peak) {
  const series = cuts.map((cut, index) => ({
    name: `φ = ${cut.phi}°`, ...styleOf(index), x: angle.rows,
    y: cut.points.map(point => (isNumber(point[0]) && point[0] > peak - SOLID_DECIBELS ? point[5] : NaN)),
  }));
  return lineChart("Axial ratio in dB", angle, series, { fixed: [0, 40] });
}

/** `sphere` holds the gain by θ and φ. The radius is the gain in decibels below `peak`. */
function solidPattern(sphere, peak) {
  const canvas = html("canvas");
  const step = Math.PI / (sphere.length - 1);
  const nodes = sphere.map((ring, i) => ring.map((gain, j) => {
    const share = isNumber(gain) ? Math.max(0, 1 + (gain - peak) / SOLID_DECIBELS) : 0;
    const ray = [Math.sin(i * step) * Math.cos(j * step), Math.sin(i * step) * Math.sin(j * step), Math.cos(i * step)];
    return { share, at: ray.map(part => part * share) };
  }));
  const heights = nodes.flat().map(node => node.at[2]);
  const middle = (least(heights) + most(heights)) / 2;
  const start = { turn: radians(-120), tilt: radians(22), times: 1 };
  let eye = start;
  const draw = () => {
    const [width, height] = [view.clientWidth, Math.max(plotHeight(view.clientWidth), 330)];
    const [pen, radius] = [penOf(canvas, width, height + BAR_HEIGHT), 0.42 * eye.times * Math.min(width, height)];
    const [cos, sin, up, down] = [Math.cos(eye.turn), Math.sin(eye.turn), Math.cos(eye.tilt), Math.sin(eye.tilt)];
    const project = ([x, y, z]) => {
      const [across, away] = [x * cos - y * sin, x * sin + y * cos];
      return [width / 2 + radius * across, height / 2 + 8 - radius * ((z - middle) * up + away * down), radius * (away * up - z * down)];
    };
    const strokes = nodes.slice(1).flatMap((ring, i) => ring.map((_, j) => {
      const corners = [nodes[i].at(j - 1), nodes[i][j], ring[j], ring.at(j - 1)];
      const points = corners.map(node => project(node.at));
      const [a, b] = [0, 1].map(first => points[first + 2].map((part, axis) => part - points[first][axis]));
      const normal = [0, 1, 2].map(axis => a.at(axis - 2) * b.at(axis - 1) - a.at(axis - 1) * b.at(axis - 2));
      const light = 0.7 + 0.3 * Math.abs(normal[2] / Math.hypot(...normal) || 0);
      const colour = heat(corners.reduce((sum, node) => sum + node.share, 0) / 4, light);
      return { depth: (points[0][2] + points[2][2]) / 2, paint: () => polygon(pen, points, colour) };
    }));
    ["x", "y", "z"].forEach((name, axis) => {
      const along = length => project([0, 1, 2].map(own => (own === axis ? length / 40 : 0)));
      for (let length = 0; length < 43; length++) {
        strokes.push({ depth: along(length)[2], paint: () => line(pen, [along(length), along(length + 1)].map(at => at.slice(0, 2)), { colour: "muted" }) });
      }
      strokes.push({ depth: -Infinity, paint: () => write(pen, name, along(45), "center", "ink") });
    });
    strokes.sort((a, b) => b.depth - a.depth || 0).forEach(one => one.paint());
    colourBar(pen, width, height, "dBi", [3, 2, 1, 0].map(thirds => number(Math.round(10 * peak - 10 * SOLID_DECIBELS * thirds / 3) / 10)));
  };
  const view = live("plot", { draw }, canvas);
  const look = from => ((eye = from), view.draw());
  const rows = () => [
    ["θ in degrees", "φ in degrees", "gain in dBi"],
    ...sphere.flatMap((ring, i) => ring.map((gain, j) => [degrees(i * step), degrees(j * step), gain])),
  ];
  return plotFigure("Gain in all directions", view, {
    pan: ([x, y]) => look({ ...eye, turn: eye.turn + x / 100, tilt: clamped(eye.tilt + y / 100, -Math.PI / 2, Math.PI / 2) }),
    zoom: factor => look({ ...eye, times: clamped(eye.times * factor, 1, 5) }),
    reset: () => look(start),
    isZoomed: () => eye !== start,
  }, { rows, below: note("Drag to turn.") });
}

function patternPanel({ cuts, sphere }, { peak, radiation_efficiency, total_efficiency }) {
  const top = 5 * Math.ceil(peak.gain_dbi / 5);
  const isCircular = isNumber(peak.axial_ratio_db) && peak.axial_ratio_db < 10;
  const hand = peak.right_gain_dbi > peak.left_gain_dbi ? "right-hand" : "left-hand";
  const level = (value, unit) => `${number(Math.round(100 * value) / 100, 6)} ${unit}`;
  const figures = tableFigure("At the peak", [
    ["Direction", `θ = ${peak.theta_deg.toFixed(1)}°, φ = ${peak.phi_deg.toFixed(1)}°`],
    ["Directivity", level(peak.directivity_dbi, "dBi")],
    ["Gain", level(peak.gain_dbi, "dBi")],
    ["Realised gain", level(peak.realised_gain_dbi, "dBi")],
    ["Radiation efficiency", `${number(100 * radiation_efficiency, 3)} %`],
    ["Total efficiency", `${number(100 * total_efficiency, 3)} %`],
    ["Axial ratio", isNumber(peak.axial_ratio_db) && peak.axial_ratio_db < 40
      ? `${level(peak.axial_ratio_db, "dB")}, ${hand}` : "above 40 dB: linear"],
  ]);
  const angle = new Axis("θ", "°", cuts[0].points.map((_, index, all) => 360 * index / (all.length - 1) - 180));
  const plots = html("div", { class: "row thirds" });
  const show = index => refill(plots,
    cuts.map(cut => cutChart(angle, cut, index ? [0, 3, 4] : [0, 1, 2], top)), solidPattern(sphere, peak.gain_dbi));
  return [
    controls(choice(["linear", "circular"], show, Number(isCircular))),
    markerBar(angle),
    plots,
    row(figures, axialRatioChart(angle, cuts, peak.gain_dbi)),
  ];
}

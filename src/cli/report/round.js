// The Smith chart and polar cuts: curves in a circle, which uPlot does not draw.

const PATTERN_DECIBELS = 40;

/**
 * `pointOf(at, y)` places a series' value in the unit circle. `grid(pen, plane)` draws what lies under the
 * curves, and `valueNear(point)` finds the axis's value for a pointer. Only what the axis shows is drawn.
 */
function roundChart(title, axis, series, { pointOf, grid, valueNear }) {
  const canvas = html("canvas");
  const plane = new Plane([1, 1], () => view.draw());
  const placesAt = at => series.flatMap(one => {
    const value = at !== null && axis.shows(at) ? valueAt(one, at) : null;
    return isKnown(value) ? [{ one, place: plane.place(pointOf(at, value)) }] : [];
  });
  const draw = () => {
    const width = view.clientWidth;
    const height = Math.max(plotHeight(width), Math.min(width, 330));
    const pen = penOf(canvas, width, height);
    plane.fit(width, height, 30);
    grid(pen, plane);
    circle(pen, plane.place([0, 0]), plane.scale, "frame");
    for (const one of series) {
      const places = one.x.map((at, index) => (axis.shows(at) && isKnown(one.y[index]) ? plane.place(pointOf(at, one.y[index])) : null));
      line(pen, places.flatMap((place, index) => (isJoined(one, index) ? [place] : [null, place])), { ...one, width: widthOf(one) });
      dotted(one, index => places[index] ?? [NaN]).forEach(place => drawDot(pen, one, place));
      const first = one.hasStart && places.find(place => place);
      if (first) polygon(pen, [[-5, 0], [0, 5], [5, 0], [0, -5]].map(([x, y]) => [first[0] + x, first[1] + y]), ink(one.colour));
    }
    for (const { number, at } of axis.markers) {
      const places = placesAt(at);
      places.forEach(({ one, place }) => circle(pen, place, 4.5, "card", one.colour));
      places.slice(0, 1).forEach(({ place: [x, y] }) => write(pen, `M${number}`, [x + 7, y - 10], "left", "ink"));
    }
    placesAt(axis.cursor).forEach(({ place }) => circle(pen, place, 6, "ink"));
  };
  const view = live("plot", { axis, draw, follow: () => view.draw() }, canvas);
  const isHit = ([x, y]) => at => placesAt(at).some(({ place }) => Math.hypot(place[0] - x, place[1] - y) < HIT_PIXELS);
  return plotFigure(title, view, {
    ...plane.actions,
    axis,
    point: pixels => axis.point(pixels && valueNear(plane.pointAt(pixels))),
    tap: pixels => axis.mark(valueNear(plane.pointAt(pixels)), isHit(pixels)),
    keyPlace: () => placesAt(axis.cursor)[0]?.place,
    reset: () => (plane.actions.reset(), axis.show(axis.whole)),
    isZoomed: () => plane.isZoomed || axis.isZoomed,
  }, { rows: () => seriesTable(title, axis, series), below: readout(axis, series) });
}

function smithGrid(pen, plane) {
  const reflection = (r, x) => [r * r - 1 + x * x, 2 * x].map(part => part / ((r + 1) ** 2 + x * x));
  const marks = plane.times < 3 ? [0.2, 0.5, 1, 2, 5] : [0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5, 10];
  const reactances = marks.flatMap(mark => [mark, -mark]);
  pen.save();
  circle(pen, plane.place([0, 0]), plane.scale, "rule");
  pen.clip();
  line(pen, [plane.place([-1, 0]), plane.place([1, 0])], { colour: "rule" });
  marks.forEach(r => circle(pen, plane.place([r / (r + 1), 0]), plane.scale / (r + 1), "rule"));
  reactances.forEach(x => circle(pen, plane.place([1, 1 / x]), plane.scale / Math.abs(x), "rule"));
  pen.restore();
  marks.forEach(r => write(pen, number(r), plane.place([reflection(r, 0)[0], -9 / plane.scale])));
  reactances.forEach(x => write(pen, `${number(x)}j`, plane.place(reflection(0, x).map(part => part * (1 + 17 / plane.scale)))));
}

/** Each `y` is a complex reflection, and then its impedance if that is known. */
function smithChart(axis, reflections) {
  const text = ([re, im, r, x]) => (isNumber(r) && isNumber(x)
    ? `${number(r)} ${x < 0 ? "−" : "+"} ${number(Math.abs(x))}j Ω`
    : `${number(Math.hypot(re, im))} ∠ ${number(degrees(Math.atan2(im, re)))}°`);
  const series = reflections.map(one => ({
    ...one, text, hasStart: !one.isMeasured, parts: ["real", "imaginary", "R in Ω", "X in Ω"].slice(0, one.y[0].length),
  }));
  const valueNear = ([x, y]) => {
    const points = series.flatMap(one => one.x.map((at, index) => [at, ...one.y[index]])).filter(([at]) => axis.shows(at));
    return points[nearest(points, ([, re, im]) => Math.hypot(re - x, im - y))]?.[0] ?? axis.focus;
  };
  return roundChart("Smith chart", axis, series, { pointOf: (_, y) => y.slice(0, 2), grid: smithGrid, valueNear });
}

/** The series are gains against θ, and `top` is the gain at the rim. */
function polarChart(title, axis, series, top) {
  const polar = (theta, share) => [share * Math.sin(radians(theta)), share * Math.cos(radians(theta))];
  const grid = (pen, plane) => {
    for (let theta = -150; theta <= 180; theta += 30) {
      line(pen, [plane.place([0, 0]), plane.place(polar(theta, 1))], { colour: "rule" });
      write(pen, `${number(theta)}°`, plane.place(polar(theta, 1 + (Math.abs(theta) % 180 === 90 ? 16 : 19) / plane.scale)));
    }
    for (const ring of [0.25, 0.5, 0.75, 1]) {
      circle(pen, plane.place([0, 0]), ring * plane.scale, "rule");
      write(pen, number(top + PATTERN_DECIBELS * (ring - 1)), plane.place(polar(165, ring - 10 / plane.scale)));
    }
  };
  return roundChart(title, axis, series, {
    grid,
    pointOf: (theta, gain) => polar(theta, Math.max(0, 1 + (gain - top) / PATTERN_DECIBELS)),
    valueNear: ([x, y]) => axis.rowAt(degrees(Math.atan2(x, y))),
  });
}

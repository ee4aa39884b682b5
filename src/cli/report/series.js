// A series is { name, colour, dash, x, y }, with x rising. A `y` is a number, or a list with a name for
// each entry in `parts`. Optional: `isMeasured`, with the `holes` in its x; `isBand`, whose y are its two
// edges; a `period` at which y wraps; a line's `width`; and `text`, which words a y.

/** A step is a hole if it is this many times the usual ones on both sides, or this share of the axis. */
const HOLE = { times: 4, share: 1 / 3 };
const RING_PITCH = 14;

const mapped = (series, change) => series.map(one => ({ ...one, y: one.y.map(change) }));
const isKnown = value => (Array.isArray(value) ? value.some(isNumber) : isNumber(value));
const widthOf = one => one.width ?? (one.isMeasured ? 1 : 2);

/** The indices of the points that have a hole before them. */
function holesIn(x, axis) {
  const steps = x.slice(1).map((at, index) => at - x[index]);
  const isHole = index => {
    const sides = [steps.slice(Math.max(index - 3, 0), index), steps.slice(index + 1, index + 4)];
    const usual = sides.filter(side => side.length).map(side => quantile(side, 0.5));
    const share = (axis.place(x[index + 1]) - axis.place(x[index])) / (axis.whole[1] - axis.whole[0]);
    return share > HOLE.share || (usual.length > 0 && steps[index] > HOLE.times * most(usual));
  };
  return new Set(steps.flatMap((_, index) => (isHole(index) ? [index + 1] : [])));
}

/** Whether a series has values between the point at `index` and the one before. */
const isJoined = (one, index) => isKnown(one.y[index - 1]) && isKnown(one.y[index]) && !one.holes?.has(index);

/** The first index whose value is not below `at`. */
function indexFrom(values, at) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The value between the series' own neighbours, or `null` where it has none. */
function valueAt(one, at) {
  const slack = 1e-12 * Math.abs(at);
  const index = indexFrom(one.x, at - slack);
  if (one.x[index] <= at + slack) return one.y[index];
  if (!isJoined(one, index)) return null;
  const share = (at - one.x[index - 1]) / (one.x[index] - one.x[index - 1]);
  const wrapped = value => (one.period ? value - one.period * Math.round(value / one.period) : value);
  const between = (from, to) => (isNumber(from) && isNumber(to) ? wrapped(from + share * wrapped(to - from)) : NaN);
  const [from, to] = [one.y[index - 1], one.y[index]];
  return one.parts ? from.map((part, own) => between(part, to[own])) : between(from, to);
}

/** The points to draw as dots: those on no line, and a measurement's as far as they fit. */
function dotted(one, place) {
  let last;
  return one.x.flatMap((_, index) => {
    const isLone = !isJoined(one, index) && !isJoined(one, index + 1);
    if (one.isBand || !isKnown(one.y[index]) || !(isLone || one.isMeasured)) return [];
    const point = place(index);
    const isCrowded = last && Math.hypot(point[0] - last[0], point[1] - last[1]) < RING_PITCH;
    return !point?.every(isNumber) || (isCrowded && !isLone) ? [] : [(last = point)];
  });
}

const drawDot = (pen, one, point) => circle(pen, point, 2.5, one.colour, one.isMeasured ? "card" : one.colour);

function drawSample(pen, one, [x, y]) {
  pen.globalAlpha = one.isBand ? 0.25 : 1;
  line(pen, [[x, y], [x + 30, y]], one.isBand ? { colour: one.colour, width: 10 } : { ...one, width: widthOf(one) });
  pen.globalAlpha = 1;
  if (one.isMeasured) drawDot(pen, one, [x + 15, y]);
}

/** A piece of a series' line, for a legend. */
function sample(one) {
  const canvas = html("canvas", { class: "sample" });
  drawSample(penOf(canvas, 30, 12), one, [0, 6]);
  return canvas;
}

/** Rows of the series' own points, under a heading. None is interpolated. */
function seriesTable(title, axis, series) {
  const places = [...new Set(series.flatMap(one => one.x))].sort((a, b) => a - b);
  const values = series.map(one => new Map(one.x.map((at, index) => [at, one.y[index]])));
  const cells = (one, value) => one.parts?.map((_, part) => value?.[part]) ?? [value];
  return [
    [axis.heading, ...series.flatMap(one => (one.parts ?? [title]).map(part => `${one.name}: ${part}`))],
    ...places.map(at => [at, ...series.flatMap((one, index) => cells(one, values[index].get(at)))]),
  ];
}

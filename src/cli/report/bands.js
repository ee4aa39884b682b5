// Bandwidths: where a reflection is below a level, and where a transmission is near its peak.

/** Noise can cross a level any number of times, so only a curve's widest bands are listed. */
const MOST_BANDS = 12;

/**
 * The bands of a series in decibels, each { one, level, edges, isOpen, best }. An edge is open where the
 * data ends before the curve crosses the level.
 */
function bandsOf(one, levels) {
  const sign = one.isReflection ? -1 : 1;
  const level = one.isReflection ? levels.match : most(one.y.filter(isNumber)) - levels.pass;
  if (level < NOISE_DECIBELS) return [];
  const isIn = index => isNumber(one.y[index]) && sign * (one.y[index] - level) >= 0;
  const crossing = index => {
    const share = (level - one.y[index - 1]) / (one.y[index] - one.y[index - 1]);
    return one.x[index - 1] + share * (one.x[index] - one.x[index - 1]);
  };
  const bands = [];
  for (let first = 0; first < one.x.length; first++) {
    if (!isIn(first)) continue;
    let [last, best] = [first, first];
    while (isIn(last + 1) && isJoined(one, last + 1)) if (sign * (one.y[++last] - one.y[best]) > 0) best = last;
    const isOpen = [!isJoined(one, first) && one.x[first] > 0, !isJoined(one, last + 1)];
    const edges = [isJoined(one, first) ? crossing(first) : one.x[first], isOpen[1] ? one.x[last] : crossing(last + 1)];
    bands.push({ one, level, edges, isOpen, best: [one.x[best], one.y[best]] });
    first = last;
  }
  return bands;
}

const bandwidth = ({ edges: [low, high] }) => high - low;
const bandCentre = ({ edges: [low, high] }) => (low + high) / 2;

/** A bar at each band's level, with a tick at each edge that is a crossing. */
function drawBands(pen, place, bands) {
  for (const { one, level, edges, isOpen } of bands.filter(band => !band.one.isMeasured)) {
    const isCrossing = edges.map((edge, side) => edge > 0 && !isOpen[side]);
    if (!isCrossing.includes(true)) continue;
    const ends = edges.map(edge => place(edge, level)).map(([x, y]) => [clamped(x, -10, 1e4), y]);
    line(pen, ends, { colour: one.colour, dash: isOpen.includes(true) ? [1, 3] : [] });
    ends.forEach(([x, y], side) => isCrossing[side] && line(pen, [[x, y - 6], [x, y + 6]], { colour: "ink", width: 1.5 }));
  }
}

/** The table, with the fields for its levels. `show` gives it series, and `annotate` draws their bands on a chart. */
function bandPanel(axis) {
  const levels = { match: -10, pass: 3 };
  let [series, found] = [[], []];
  const cells = band => {
    const { one, level, edges, isOpen, best } = band;
    const isClosed = !isOpen.includes(true);
    const hasCentre = isClosed && edges[0] > 0;
    return [
      [sample(one), one.name],
      `${isOpen[0] ? "≤ " : ""}${axis.read(edges[0])}`,
      `${isOpen[1] ? "≥ " : ""}${axis.read(edges[1])}`,
      `${isClosed ? "" : "≥ "}${quantity(bandwidth(band), "Hz")}`,
      hasCentre ? axis.read(bandCentre(band)) : "–",
      hasCentre ? `${number(100 * bandwidth(band) / bandCentre(band), 3)} %` : "–",
      `${one.isReflection ? "<" : ">"} ${number(level)} dB`,
      `${number(Number(best[1].toFixed(3)))} dB at ${axis.read(best[0])}`,
    ];
  };
  const linesOf = (bands, index) => {
    const widest = new Set(bands.toSorted((a, b) => bandwidth(b) - bandwidth(a)).slice(0, MOST_BANDS));
    const remark = !bands.length ? "none" : bands.length > MOST_BANDS && `${bands.length - MOST_BANDS} more in the CSV`;
    const last = [[sample(series[index]), series[index].name], remark, ...Array(6).fill("")];
    return [...bands.filter(band => widest.has(band)).map(cells), ...(remark ? [last] : [])];
  };
  const draw = () => refill(view, table(found.flatMap(linesOf), ["", "From", "To", "Width", "Centre", "Relative", "Level", "Best"]));
  const view = live("readout bands", { draw });
  const show = shown => {
    [series, found] = [shown, shown.map(one => bandsOf(one, levels))];
    draw();
  };
  const field = (name, key, sign) => numberField(name, levels[key], value => {
    levels[key] = sign * Math.abs(value);
    show(series);
    axis.tell("draw");
  });
  const rows = () => [
    ["curve", "level in dB", "from in Hz", "to in Hz", "width in Hz", "open edges", "best in Hz", "best in dB"],
    ...found.flat().map(band => [
      band.one.name, band.level, ...band.edges, bandwidth(band), ["from", "to"].filter((_, side) => band.isOpen[side]).join(" "), ...band.best,
    ]),
  ];
  const element = figure("Bandwidths", csvButton("Bandwidths", rows), controls(
    html("label", {}, "A match is below ", field("Level of a match in dB", "match", -1), " dB"),
    html("label", {}, "A pass band is within ", field("Depth of a pass band in dB", "pass", 1), " dB of its peak")), view);
  return { element, show, annotate: (pen, place) => drawBands(pen, place, found.flat()) };
}

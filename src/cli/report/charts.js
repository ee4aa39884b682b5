// Line charts, which uPlot draws.

/** A drag shorter than this along an axis leaves that axis as it is. */
const SELECT_PIXELS = 16;
const HIT_PIXELS = 6;
/** Where a band's edge of −∞ dB is drawn. */
const BOTTOMLESS = -1000;
/** Tells `uPlot.join` to widen a gap over the other series' points. */
const NULL_EXPAND = 2;

/** Up to a few times the usual size, so that a pole does not flatten everything else. */
const usualRange = (times, below = times) => lists => {
  const usual = quantile(lists.flat().map(Math.abs), 0.8) || 1;
  return [-below * usual, times * usual];
};

/** Shows peaks in full, and cuts off spikes of a row or two. */
function withoutSpikes(lists) {
  const smooth = lists.flatMap(own => own.map((_, index) => quantile(own.slice(Math.max(index - 2, 0), index + 3), 0.5)));
  const [low, high] = [least(smooth), most(smooth)];
  const spare = 2 * Math.max(high - low, Math.abs(high));
  return [low - spare, high + spare];
}

/** A table for uPlot, with a `null` in each hole and at each wrap. */
function plotted(one, axis) {
  const points = one.x.flatMap((at, index) => {
    const [place, value] = [axis.place(at), one.y[index]];
    const values = one.isBand ? value.map(edge => Math.max(edge, BOTTOMLESS)) : [value];
    const point = [place, ...values.map(own => (isNumber(own) ? own : null))];
    const isBroken = one.holes?.has(index) || (isJoined(one, index) && Math.abs(value - one.y[index - 1]) > one.period / 2);
    return isBroken ? [[(place + axis.place(one.x[index - 1])) / 2, ...values.map(() => null)], point] : [point];
  }).filter(([place]) => isNumber(place));
  return (one.isBand ? [0, 1, 2] : [0, 1]).map(column => points.map(point => point[column]));
}

/** The powers of ten of about `count` round values. uPlot's own are not round once it is zoomed. */
function logTicks(low, high, count) {
  const multiples = (from, to, step) =>
    Array.from({ length: Math.ceil((to - from) / step) + 2 }, (_, index) => step * (Math.floor(from / step) + index));
  const perDecade = count / (high - low);
  const digits = perDecade < 2 ? [1] : perDecade < 3 ? [1, 3] : [1, 2, 5];
  const rough = 1.3 * (10 ** high - 10 ** low) / count;
  const step = [1, 2, 5, 10].map(times => times * 10 ** Math.floor(Math.log10(rough))).find(own => own >= rough);
  const values = high - low < 0.8 ? multiples(10 ** low, 10 ** high, step)
    : multiples(low, high, Math.ceil(1 / perDecade)).flatMap(power => digits.map(digit => digit * 10 ** power));
  return values.map(Math.log10).filter(tick => low <= tick && tick <= high);
}

function chartOptions(axis, series, step, draw) {
  const look = { font: FONT, stroke: () => ink("muted"), ticks: { show: false }, grid: { stroke: () => ink("rule"), width: 1 } };
  const room = texts => 8 * most([3, ...texts.map(text => text.length)]);
  const across = {
    ...look, size: 26, label: axis.label, labelFont: FONT, labelSize: 20,
    space: (_, __, low, high) => 60 + 8 * Math.max(0, Math.log10(Math.abs(high) / (high - low))),
    values: (_, ticks) => ticks.map(tick => (axis.isLog ? axis.read(10 ** tick) : number(tick, 12))),
    ...(axis.isLog && { splits: (plot, _, low, high) => logTicks(low, high, plot.width / 90) }),
  };
  const up = {
    ...look, size: (_, texts) => room(texts ?? []) + 10, values: (_, ticks) => ticks.map(tick => number(tick, 9)),
    ...(step && { incrs: [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, step, 2 * step] }),
  };
  // uPlot draws across a gap and then clips, which would leave slivers of a steep line.
  const gaps = (...given) => given.at(-1).map(([from, to]) => [from - devicePixelRatio, to + devicePixelRatio]);
  const [lines, bands] = [[{}], []];
  for (const one of series) {
    const common = { points: { show: false }, pxAlign: 0, stroke: () => ink(one.colour), gaps };
    if (one.isBand) {
      bands.push({ series: [lines.length + 1, lines.length], fill: () => `${ink(one.colour)}40` });
      lines.push({ ...common, width: 0 }, { ...common, width: 0 });
    } else lines.push({ ...common, width: widthOf(one), dash: one.dash.map(length => length * devicePixelRatio) });
  }
  // The page has its own gestures, since uPlot's are for the mouse alone.
  const bind = Object.fromEntries(["mousedown", "mousemove", "mouseenter", "mouseleave", "dblclick"].map(name => [name, () => null]));
  return {
    width: 300, height: 200, padding: [20, 22, 0, 0], series: lines, bands, axes: [across, up], legend: { show: false },
    scales: { x: { time: false, range: () => [...axis.view] }, y: { auto: false } },
    cursor: { bind, y: false, points: { show: false }, drag: { setScale: false, click: () => {} } },
    hooks: { draw: [draw] },
  };
}

/**
 * `limits` bounds the scale, given each series' values in view. With `fixed`, the scale is that range, with
 * ticks `step` apart. `annotate(pen, place)` draws more.
 */
function lineChart(title, axis, series, { limits = () => [-Infinity, Infinity], fixed, step, annotate } = {}) {
  let plot = null;
  let chosen = null;
  const automatic = () => {
    const inView = one => [...one.y.filter((_, index) => axis.shows(one.x[index])), ...axis.view.map(end => valueAt(one, axis.valueOf(end)))];
    const lists = series.map(one => inView(one).map(value => (one.isBand ? value?.[1] : value)).filter(isNumber)).filter(own => own.length);
    if (!lists.length) return [0, 1];
    const [low, high] = [least, most].map(end => clamped(end(lists.map(end)), ...limits(lists)));
    // The data has six figures, so less than that is noise.
    const spare = Math.max(0.05 * (high - low), 1e-4 * Math.abs(high)) || 1;
    return [low - spare, high + spare];
  };
  const corner = () => [plot.bbox.left, plot.bbox.top].map(pixels => pixels / devicePixelRatio);
  const place = (at, value) => [plot.valToPos(axis.place(at), "x", true), plot.valToPos(value, "y", true)].map(pixels => pixels / devicePixelRatio);
  const inside = pixels => pixels.map((part, own) => clamped(part - corner()[own], 0, [plot.bbox.width, plot.bbox.height][own] / devicePixelRatio));
  const placeAt = pixels => plot.posToVal(inside(pixels)[0], "x");

  const overlay = () => {
    const [pen, [left, top]] = [plot.ctx, corner()];
    const [width, height] = [plot.bbox.width, plot.bbox.height].map(pixels => pixels / devicePixelRatio);
    pen.save();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.beginPath();
    pen.rect(left, top, width, height);
    stroke(pen, { colour: "frame" });
    const markers = axis.markers.filter(marker => axis.shows(marker.at));
    markers.forEach(({ number, at }) => write(pen, `M${number}`, [place(at, 0)[0], top - 9], "center", "ink"));
    pen.clip();
    series.forEach(one => dotted(one, index => place(one.x[index], one.y[index])).forEach(point => drawDot(pen, one, point)));
    annotate?.(pen, place);
    for (const { at } of markers) {
      line(pen, [top, top + height].map(y => [place(at, 0)[0], y]), { colour: "muted" });
      for (const one of series) if (isNumber(valueAt(one, at))) circle(pen, place(at, valueAt(one, at)), 4, "card", one.colour);
    }
    pen.restore();
  };
  const follow = () => {
    const isShown = axis.cursor !== null && axis.shows(axis.cursor);
    plot?.setCursor({ left: isShown ? plot.valToPos(axis.place(axis.cursor), "x") : -10, top: 0 });
  };
  const draw = () => {
    if (!plot) {
      const tables = series.length ? series.map(one => plotted(one, axis)) : [[axis.whole]];
      plot = new uPlot(chartOptions(axis, series, step, overlay), uPlot.join(tables, tables.map(own => own.map(() => NULL_EXPAND))), view);
    }
    const [min, max] = chosen ?? fixed ?? automatic();
    plot.batch(() => {
      plot.setSize({ width: view.clientWidth, height: plotHeight(view.clientWidth) });
      plot.setScale("x", { min: axis.view[0], max: axis.view[1] });
      plot.setScale("y", { min, max });
    });
    view.setAttribute("aria-label", `${title}, from ${axis.view.map(end => axis.read(axis.valueOf(end))).join(" to ")}`);
    follow();
  };
  const view = live("plot", { axis, draw, follow, close: () => plot?.destroy() });

  const select = (from, to, isDone) => {
    const [[x0, y0], [x1, y1]] = [inside(from), inside(to)];
    const [isAcross, isUp] = [x1 - x0, y1 - y0].map(length => Math.abs(length) > SELECT_PIXELS);
    const [left, right] = isAcross ? [Math.min(x0, x1), Math.max(x0, x1)] : [0, plot.over.clientWidth];
    const [top, bottom] = isUp ? [Math.min(y0, y1), Math.max(y0, y1)] : [0, plot.over.clientHeight];
    plot.setSelect({ left, top, width: !isDone && (isAcross || isUp) ? right - left : 0, height: bottom - top }, false);
    if (!isDone) return;
    if (isUp) chosen = [bottom, top].map(y => plot.posToVal(y, "y"));
    axis.show(isAcross ? [left, right].map(x => plot.posToVal(x, "x")) : axis.view);
  };
  return plotFigure(title, view, {
    axis,
    select,
    point: pixels => axis.point(pixels && axis.rowAt(placeAt(pixels))),
    tap: pixels => axis.mark(axis.rowAt(placeAt(pixels)), at => Math.abs(place(at, 0)[0] - pixels[0]) < HIT_PIXELS),
    keyPlace: () => place(axis.focus, 0),
    zoom: (factor, pixels) => axis.zoom(factor, placeAt(pixels)),
    pan: ([x, y]) => {
      chosen &&= chosen.map(end => end + plot.posToVal(0, "y") - plot.posToVal(y, "y"));
      axis.show(axis.view.map(end => end + plot.posToVal(0, "x") - plot.posToVal(x, "x")));
    },
    reset: () => ((chosen = null), axis.show(axis.whole)),
    isZoomed: () => axis.isZoomed || chosen !== null,
  }, { rows: () => seriesTable(title, axis, series), below: readout(axis, series) });
}

/**
 * Buttons that choose among `curves`, each { name, isOn }, and `more`, each [name, which curves]. `show` gets
 * those that are on. A curve takes the first free style, so that few are alike however many there are.
 */
function curveChooser(curves, show, more = []) {
  const styles = new Map();
  const update = () => {
    curves.filter(curve => !curve.isOn).forEach(curve => styles.delete(curve));
    const taken = new Set(styles.values());
    let free = 0;
    for (const curve of curves.filter(own => own.isOn && !styles.has(own))) {
      while (taken.has(free)) free++;
      styles.set(curve, free++);
    }
    curves.forEach((curve, index) => {
      setPressed(buttons[index], curve.isOn);
      buttons[index].style.setProperty("--colour", curve.isOn ? `var(--${styleOf(styles.get(curve)).colour})` : "");
    });
    show(curves.filter(curve => curve.isOn).map(curve => ({ ...curve, style: styleOf(styles.get(curve)) })));
  };
  const buttons = curves.map(curve => button(curve.name, () => ((curve.isOn = !curve.isOn), update())));
  const choose = isChosen => () => (curves.forEach(curve => (curve.isOn = isChosen(curve))), update());
  update();
  return html("div", { class: "controls" }, toolbar("Curves", buttons),
    html("div", { class: "tools" }, more.map(([name, isChosen]) => button(name, choose(isChosen)))));
}

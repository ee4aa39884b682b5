// The sections about the network: S, mixed-mode S, TDR, impedances and inductance.

/** How many curves are on at first. */
const FIRST_CURVES = 16;

/** Less than this is a zero with rounding errors, as by symmetry or at 0 Hz. It has no phase. */
const NOISE_DECIBELS = -160;

const sweep = frequencyAxis(solved.frequencies);
const measuredHoles = data.measured && holesIn(data.measured.curves.frequencies, sweep);

/** A series of the solved curves, and one of the measured ones if there are any. `pick` gives the values. */
function overlaid(name, style, pick) {
  const own = { name, ...style, x: solved.frequencies, y: pick(solved) };
  const curves = data.measured?.curves;
  if (!curves) return [own];
  return [own, { ...own, name: `${name} measured`, isMeasured: true, holes: measuredHoles, x: curves.frequencies, y: pick(curves) }];
}

/** The band of one standard deviation either side of an entry's magnitude. */
function spreadBand({ name, style, values, spread }) {
  const edges = ([re, im], index) =>
    [-1, 1].map(side => decibels(Math.max(Math.hypot(re, im) + side * (spread[index] ?? NaN), 0)));
  return {
    name: `${name} ± σ`, ...style, isBand: true, x: solved.frequencies, y: values.map(edges),
    parts: ["low in dB", "high in dB"], text: both => both.map(edge => number(edge)).join(" to "),
  };
}

/** The scale goes down to 80 dB under the weakest curve's peak, but not to noise. */
function magnitudeLimits(lists) {
  const real = lists.map(own => own.filter(value => value > NOISE_DECIBELS)).filter(own => own.length);
  return [real.length ? Math.max(least(real.map(least)), least(real.map(most)) - 80) : -Infinity, Infinity];
}

/** `key` names the list of entries in the solved and the measured curves. */
function scatteringPanel(key, nameOf) {
  const entries = solved[key].map((entry, index) => ({
    ...entry, index, name: nameOf(entry), isReflection: entry.to === entry.from,
    isOn: entry.from === 0 && entry.to < FIRST_CURVES && !/^S.?c/.test(nameOf(entry)),
  }));
  const [plots, bands] = [row(), bandPanel(sweep)];
  const show = shown => {
    const series = (chosen, pick) => chosen.flatMap(({ name, style, isReflection, index }) =>
      overlaid(name, { ...style, isReflection }, curves => pick(curves[key][index], curves)));
    const levels = entry => entry.values.map(value => decibels(Math.hypot(...value)));
    const aboveNoise = (entry, values) => levels(entry).map((level, row) => (level > NOISE_DECIBELS ? values[row] : null));
    const magnitudes = series(shown, levels);
    const phases = series(shown, entry => aboveNoise(entry, entry.values.map(([re, im]) => degrees(Math.atan2(im, re)))))
      .map(one => ({ ...one, period: 360 }));
    const reflections = series(shown.filter(entry => entry.isReflection), (entry, curves) =>
      (key === "mixed" ? entry.values : entry.values.map((value, row) => [...value, ...curves.impedances[entry.to][row]])));
    const delays = series(shown, entry => aboveNoise(entry, entry.delay));
    const [size, unit] = prefixed(quantile(delays.flatMap(one => one.y.filter(isNumber).map(Math.abs)), 0.8) || 1e-9, "s");
    bands.show(magnitudes);
    refill(plots,
      lineChart("Magnitude in dB", sweep, [...magnitudes, ...shown.filter(entry => entry.spread).map(spreadBand)],
        { limits: magnitudeLimits, annotate: bands.annotate }),
      smithChart(sweep, reflections),
      lineChart("Phase in degrees", sweep, phases, { fixed: [-180, 180], step: 45 }),
      lineChart(`Group delay in ${unit}`, sweep, mapped(delays, seconds => (seconds ?? NaN) / size), { limits: withoutSpikes }));
  };
  const groups = [["Reflections", entry => entry.isReflection], ["First column", entry => entry.from === 0], ["None", () => false]];
  return [curveChooser(entries, show, entries.length > 4 ? groups : []), markerBar(sweep), plots, bands.element];
}

function scattering() {
  const resonances = summary.resonances.map(one => `${quantity(one.frequency_hz, "Hz", 6)} (loaded Q ${number(one.loaded_q, 3)})`);
  const deviations = data.deviations.map(([name, deviation]) => `${name} ± ${deviation}`);
  const estimate = summary.error_estimate;
  return section("scattering", "S-parameters", true,
    data.measured && note(`Thin lines with rings: ${data.measured.name}, referred to the same impedances.`),
    deviations.length && note(`Shaded: one standard deviation of |S| either side, from ${deviations.join(", ")}.`),
    scatteringPanel("entries", ({ to, from }) => `S${to + 1}${portNames.length > 9 ? "," : ""}${from + 1}`),
    resonances.length && note(`Resonances: ${resonances.join(", ")}.`),
    estimate && note(`S is likely ${number(estimate.delta_s, 2)} from converged at its worst, near ${quantity(estimate.worst_frequency_hz, "Hz")}.`));
}

function mixedMode() {
  if (!solved.mixed.length) return null;
  return section("mixed", "Mixed-mode S", true,
    note(`Pairs of ports: ${data.pairs.map(pair => pair.join("+")).join(", ")}. d is differential and c is common. The response comes first.`),
    scatteringPanel("mixed", entry => entry.name));
}

function reflectometry() {
  if (!data.tdr) return null;
  const { rise_s: rise, seconds, traces } = data.tdr;
  const [time, plots] = [new Axis("round trip", "s", seconds), row()];
  const show = shown => refill(plots, lineChart("TDR impedance in Ω", time,
    shown.map(({ name, style, ohms }) => ({ name, ...style, x: seconds, y: ohms })),
    // An open end rises without bound, so the scale goes by where the traces start.
    { limits: () => [0, 5 * most(shown.map(({ ohms }) => ohms.find(isNumber) ?? 0))] }));
  return section("tdr", "TDR", true,
    note(`The impedance that a step with a rise time of ${quantity(rise, "s", 3)} sees.`),
    curveChooser(traces.map((trace, index) => ({ ...trace, isOn: index < FIRST_CURVES })), show), markerBar(time), plots);
}

function impedances() {
  const plots = html("div", { class: "row thirds" });
  const show = port => {
    const parts = ["R", "X"].flatMap((name, part) =>
      overlaid(name, styleOf(part), curves => curves.impedances[port].map(ohms => ohms[part])));
    const ofFeed = (title, values) => values && lineChart(title, sweep,
      [{ name: "real part", ...styleOf(0), x: solved.frequencies, y: values.map(([re]) => re) }]);
    refill(plots,
      lineChart("Input impedance in Ω", sweep, parts, { limits: usualRange(8) }),
      ofFeed("Feed's Z0 in Ω", summary.ports[port].z0_ohm),
      ofFeed("Feed's effective εr", summary.ports[port].effective_permittivity));
  };
  return section("impedances", "Port impedances", true,
    portNames.length > 1 && note("Every other port ends in its reference impedance."),
    html("div", { class: "controls" }, toolbar("Ports", choice(portNames, show))), markerBar(sweep), plots);
}

/** Only for what is an inductor at its lowest frequency, and open if that is far below the top. */
function inductance() {
  const first = solved.frequencies.findIndex(frequency => frequency > 0);
  const henries = solved.inductors[0]?.henries[first];
  if (!(henries > 0)) return null;
  const [size, unit] = prefixed(henries, "H");
  const series = key => solved.inductors.flatMap(({ connection }, index) =>
    overlaid(connection, styleOf(index), curves => curves.inductors[index][key]));
  const inductances = mapped(series("henries"), value => (value ?? NaN) / size);
  const isBroad = solved.frequencies[first] < solved.frequencies.at(-1) / 5;
  const hasNoFeed = summary.ports.every(port => !port.z0_ohm);
  const limits = lists => (sweep.isZoomed ? usualRange(4)(lists) : [-henries / size, 4 * henries / size]);
  return section("inductance", "Inductance and Q", isBroad && hasNoFeed, markerBar(sweep), row(
    lineChart(`Im Z/ω in ${unit}`, sweep, inductances, { limits }),
    lineChart("Q = Im Z/Re Z", sweep, series("q"), { limits: usualRange(3, 0) })));
}

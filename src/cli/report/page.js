// The report's sections.

const data = JSON.parse(document.getElementById("data").textContent);
const { summary, solved } = data;
const sweep = frequencyAxis(solved.frequencies);
const fileName = data.name.split(/[\\/]/).at(-1);
const portCount = summary.ports.length;
const portNames = summary.ports.map((port, index) => `port ${index + 1}${port.name ? ` ${port.name}` : ""}`);
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** A series of the solved curves, and one of the measured ones if there are any. */
function overlaid(name, colour, pick) {
  const sources = [[solved, false], ...(data.measured ? [[data.measured.curves, true]] : [])];
  return sources.map(([curves, isMeasured]) =>
    ({ name: isMeasured ? `${name} measured` : name, colour, isMeasured, x: curves.frequencies, ...pick(curves) }));
}

const mapped = (series, change) => series.map(one => ({ ...one, y: one.y.map(change) }));

/** Up to a few times the usual size, so that a pole does not flatten everything else. */
function usualRange(series, times) {
  const sizes = series.flatMap(one => one.y.filter(isNumber).map(Math.abs)).sort((a, b) => a - b);
  const bound = times * (sizes[Math.floor(0.8 * sizes.length)] ?? 1);
  return [-bound, bound];
}

function heading() {
  const rows = solved.frequencies;
  const band = [...new Set([rows[0], rows.at(-1)])].map(frequency => quantity(frequency, "Hz", 8)).join(" to ");
  const facts = [counted(portCount, "port"), band, `${summary.unknowns} unknowns`, `${summary.accuracy} accuracy`];
  return [html("h1", { title: data.name }, fileName), html("p", {}, [...facts, `planarem ${summary.version}`].join(" · "))];
}

function scattering() {
  const entries = solved.entries.map(({ to, from }, index) => ({
    index,
    to,
    isReflection: to === from,
    name: `S${to + 1}${portCount > 9 ? "," : ""}${from + 1}`,
    colour: COLOURS[index % COLOURS.length],
    isOn: from === 0 && to < COLOURS.length,
  }));
  const plots = row();
  const draw = () => {
    const series = chosen => chosen.flatMap(({ index, to, name, colour }) =>
      overlaid(name, colour, curves => ({ y: curves.entries[index].values, ohms: curves.impedances[to] })));
    const shown = entries.filter(entry => entry.isOn);
    const magnitudes = mapped(series(shown), ([re, im]) => 20 * Math.log10(Math.hypot(re, im)));
    const floor = least(magnitudes.map(one => most(one.y.filter(isNumber))).filter(isNumber)) - 80;
    refill(plots,
      lineChart("Magnitude in dB", sweep, magnitudes, { range: [floor, Infinity] }),
      lineChart("Phase in degrees", sweep, mapped(series(shown), ([re, im]) => degrees(Math.atan2(im, re))),
        { range: [-180, 180], step: 90, jump: 180 }),
      smithChart(series(shown.filter(entry => entry.isReflection))));
  };
  const toggle = entry => html("button", {
    style: `--colour: ${entry.colour}`,
    "aria-pressed": String(entry.isOn),
    click: event => (event.target.setAttribute("aria-pressed", (entry.isOn = !entry.isOn)), draw()),
  }, entry.name);
  draw();
  const resonances = summary.resonances.map(one => `${quantity(one.frequency_hz, "Hz", 6)} (loaded Q ${number(one.loaded_q, 3)})`);
  const estimate = summary.error_estimate;
  return section("scattering", "S-parameters", true,
    data.measured && html("p", {}, `Dashed: ${data.measured.name}, referred to the same impedances.`),
    controls(entries.map(toggle)),
    plots,
    resonances.length && html("p", {}, `Resonances: ${resonances.join(", ")}.`),
    estimate && html("p", {}, `S is likely ${number(estimate.delta_s, 2)} from converged at its worst, near ${quantity(estimate.worst_frequency_hz, "Hz")}.`));
}

function impedances() {
  const plots = row();
  const show = port => {
    const parts = ["R", "X"].flatMap((name, part) =>
      overlaid(name, COLOURS[part], curves => ({ y: curves.impedances[port].map(ohms => ohms[part]) })));
    const ofFeed = (title, values) => values && lineChart(title, sweep,
      [{ name: "real part", colour: COLOURS[0], x: solved.frequencies, y: values.map(([re]) => re) }]);
    refill(plots,
      lineChart("Input impedance in Ω", sweep, parts, { range: usualRange(parts, 8) }),
      ofFeed("The feed's Z0 in Ω", summary.ports[port].z0_ohm),
      ofFeed("The feed's effective permittivity", summary.ports[port].effective_permittivity));
  };
  return section("impedances", "Port impedances", true, controls(choice(portNames, show)),
    portCount > 1 && html("p", {}, "Every other port ends in its reference impedance."), plots);
}

/** Only for what is an inductor at its lowest frequency, and open if that is far below the top. */
function inductance() {
  const first = solved.frequencies.findIndex(frequency => frequency > 0);
  const henries = solved.inductors[0]?.henries[first];
  if (!(henries > 0)) return null;
  const [size, unit] = prefixed(henries, "H");
  const series = pick => solved.inductors.flatMap(({ connection }, index) =>
    overlaid(connection, COLOURS[index], curves => ({ y: curves.inductors[index][pick] })));
  const inductances = mapped(series("henries"), value => (isNumber(value) ? value / size : NaN));
  const isBroad = solved.frequencies[first] < solved.frequencies.at(-1) / 5;
  const hasNoFeed = summary.ports.every(port => !port.z0_ohm);
  return section("inductance", "Inductance and Q", isBroad && hasNoFeed, row(
    lineChart(`Im Z/ω in ${unit}`, sweep, inductances, { range: [-henries / size, 4 * henries / size] }),
    lineChart("Q = Im Z/Re Z", sweep, series("q"), { range: [0, usualRange(series("q"), 3)[1]] })));
}

function budget({ budget_w: watts, incident }) {
  const terms = [
    ["Out of the ports", watts.reflected, "#9aa3b0"],
    ["Radiated", watts.radiated, COLOURS[0]],
    ["Surface waves", watts.surface_wave, COLOURS[5]],
    ["Dielectric loss", watts.dielectric_loss, COLOURS[4]],
    ["Metal loss", watts.metal_loss, COLOURS[1]],
    [watts.part_loss < 0 ? "Loss in parts, which amplify" : "Loss in parts", watts.part_loss, COLOURS[3]],
  ];
  const percent = value => `${number(100 * value / watts.incident, 3)} %`;
  const waves = incident.flatMap(([re, im], port) => (re || im
    ? [`${number(re * re + im * im)} W at ${number(Math.round(10 * degrees(Math.atan2(im, re))) / 10)}° into ${portNames[port]}`] : []));
  return figure("Power budget",
    html("p", {}, `${waves.slice(0, 8).join(", ")}${waves.length > 8 ? `, and ${waves.length - 8} more` : ""}.`),
    html("div", { class: "bar" }, terms.map(([name, value, colour]) =>
      html("div", { title: name, style: `width: ${100 * Math.max(value, 0) / watts.incident}%; background: ${colour}` }))),
    table([
      ...terms.map(([name, value, colour]) => [[html("span", { class: "swatch", style: `background: ${colour}` }), name], percent(value)]),
      ["Unexplained", percent(watts.imbalance)],
    ]),
    html("p", {}, "What is unexplained is the error in the sum of the terms."));
}

function fields() {
  if (!data.views.length) return null;
  const [currents, patterns] = [row(), html("div")];
  const show = index => {
    const [view, entry] = [data.views[index], summary.fields[index]];
    refill(currents, currentMap(data.metals, view.currents, data.unit), budget(entry));
    refill(patterns, entry.peak && [html("p", {}, `At ${quantity(entry.frequency_hz, "Hz", 6)}.`), patternPanel(view, entry)]);
  };
  const names = summary.fields.map(entry => quantity(entry.frequency_hz, "Hz", 6));
  const isAntenna = summary.fields.some(entry => entry.total_efficiency > 0.05);
  return [
    section("currents", "Currents and power", true, controls(choice(names, show)), currents),
    summary.fields.some(entry => entry.peak) && section("patterns", "Far field", isAntenna, patterns),
  ];
}

function layout() {
  const source = URL.createObjectURL(new Blob([data.picture], { type: "image/svg+xml" }));
  return section("layout", "Layout", true, row(
    html("img", { src: source, alt: "The mesh and the ports" }),
    html("div", {}, html("h3", {}, "Stack"), list(data.stack), html("h3", {}, "Ports and parts"), list(data.connections))));
}

function run() {
  const seconds = Object.entries(summary.seconds).sort((a, b) => b[1] - a[1]);
  return section("run", "Run", true, row(
    figure("Method", table([
      ["Device", `${summary.device_name}: ${summary.device_reason}`],
      ["Solver", `${summary.solver}: ${summary.solver_reason}`],
      ["Threads", String(summary.threads)],
      ["Frequencies", `${solved.frequencies.length} from ${counted(summary.solves + summary.resumed, "solve")}`],
      ["Largest residual", number(summary.largest_residual, 2)],
    ])),
    figure("Seconds, of phases that overlap", table(seconds.map(([phase, time]) => [phase, time.toFixed(3)])))));
}

document.title = `${fileName} · planarem`;
refill(document.querySelector("main"),
  heading(),
  summary.warnings.length && section("warnings", counted(summary.warnings.length, "warning"), true, list(summary.warnings)),
  scattering(),
  inductance(),
  fields(),
  impedances(),
  layout(),
  run(),
  section("source", "Project file", false, html("pre", {}, data.source)));

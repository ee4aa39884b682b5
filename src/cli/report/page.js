// The heading, the sections about the fields and the run, and the order of them all.

const HELP = [
  ["", "Mouse", "Touch", "Keys"],
  ["Read", "Point", "Slide sideways", "← →"],
  ["Set or remove a marker", "Click", "Tap", "Enter"],
  ["Zoom", "Drag over a line chart; Ctrl and the wheel", "Pinch", "+ −"],
  ["Pan", "Shift and drag", "Two fingers", "Shift and arrows"],
  ["Reset", "Double click", "Reset", "0"],
];

function settings() {
  if (!data.set.length) return null;
  return html("p", { class: "settings" }, "Solved with ",
    data.set.map(([name, value]) => [html("code", {}, `${name} = ${value}`), " "]), "from --set, in place of the file's values.");
}

function heading() {
  const rows = solved.frequencies;
  const band = [...new Set([rows[0], rows.at(-1)])].map(frequency => quantity(frequency, "Hz", 8)).join(" to ");
  const facts = [counted(portNames.length, "port"), band, `${summary.unknowns} unknowns`, `${summary.accuracy} accuracy`];
  return html("header", {},
    html("div", {}, html("h1", {}, data.name), themeSwitch()),
    note([...facts, `planarem ${summary.version}`].join(" · ")),
    settings(),
    section("help", "How to zoom and set markers", false, table(HELP.slice(1), HELP[0])));
}

function budget({ budget_w: watts, incident }) {
  const terms = [
    ["Out of the ports", watts.reflected, "frame"],
    ["Radiated", watts.radiated, "curve-0"],
    ["Surface waves", watts.surface_wave, "curve-5"],
    ["Dielectric loss", watts.dielectric_loss, "curve-4"],
    ["Metal loss", watts.metal_loss, "curve-1"],
    [watts.part_loss < 0 ? "Loss in parts, which amplify" : "Loss in parts", watts.part_loss, "curve-3"],
    ["Unexplained", watts.imbalance],
  ].map(([name, value, colour]) => [name, 100 * value / watts.incident, colour]);
  const waves = incident.flatMap(([re, im], port) => (re || im
    ? [`${number(re * re + im * im)} W at ${number(Math.round(10 * degrees(Math.atan2(im, re))) / 10)}° into ${portNames[port]}`] : []));
  const rows = () => [["term", "per cent"], ...terms.map(term => term.slice(0, 2))];
  return figure("Power budget", csvButton("Power budget", rows),
    note(`${waves.slice(0, 8).join(", ")}${waves.length > 8 ? `, and ${waves.length - 8} more` : ""}.`),
    html("div", { class: "bar" }, terms.map(([name, percent, colour]) =>
      colour && html("div", { title: name, style: `width: ${Math.max(percent, 0)}%; background: var(--${colour})` }))),
    table(terms.map(([name, percent, colour]) =>
      [[colour && html("span", { class: "swatch", style: `background: var(--${colour})` }), name], `${number(percent, 3)} %`])),
    note("What is unexplained is the error in the sum of the terms."));
}

function fields() {
  if (!data.views.length) return null;
  const [currents, patterns, kept] = [row(), html("div"), { hidden: new Set(), isLinear: true }];
  const show = index => {
    const [view, entry] = [data.views[index], summary.fields[index]];
    refill(currents, currentMap(data.metals, view.currents, data.unit, kept), budget(entry));
    refill(patterns, entry.peak && [note(`At ${names[index]}.`), patternPanel(view, entry)]);
  };
  const names = summary.fields.map(entry => quantity(entry.frequency_hz, "Hz", 6));
  const isAntenna = summary.fields.some(entry => entry.total_efficiency > 0.05);
  return [
    section("currents", "Currents and power", true, controls(choice(names, show)), currents),
    summary.fields.some(entry => entry.peak) && section("patterns", "Far field", isAntenna, patterns),
  ];
}

const layout = () => section("layout", "Layout", true, row(
  layoutPicture(data.picture),
  html("div", {}, html("h3", {}, "Stack"), list(data.stack), html("h3", {}, "Ports and parts"), list(data.connections))));

function run() {
  const seconds = Object.entries(summary.seconds).sort((a, b) => b[1] - a[1]);
  return section("run", "Run", true, row(
    tableFigure("Method", [
      ["Device", `${summary.device_name}: ${summary.device_reason}`],
      ["Solver", `${summary.solver}: ${summary.solver_reason}`],
      ["Threads", String(summary.threads)],
      ["Frequencies", `${solved.frequencies.length} from ${counted(summary.solves + summary.resumed, "solve")}`],
      ["Largest residual", number(summary.largest_residual, 2)],
    ]),
    tableFigure("Seconds, of phases that overlap", seconds.map(([phase, time]) => [phase, time.toFixed(3)]))));
}

document.title = `${data.name} · planarem`;
refill(document.querySelector("main"),
  heading(),
  summary.warnings.length && section("warnings", counted(summary.warnings.length, "warning"), true, list(summary.warnings)),
  scattering(),
  mixedMode(),
  reflectometry(),
  inductance(),
  fields(),
  impedances(),
  layout(),
  run(),
  section("source", "Project file", false, settings(), html("pre", { tabindex: 0 }, data.source)));

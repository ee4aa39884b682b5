// Arithmetic, and numbers as text.

const isNumber = Number.isFinite;
const degrees = radians => radians * 180 / Math.PI;
const radians = degrees => degrees * Math.PI / 180;
const decibels = amplitude => 20 * Math.log10(amplitude);
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const clamped = (value, low, high) => Math.min(Math.max(value, low), high);
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
const counted = (count, one) => `${count} ${one}${count === 1 ? "" : "s"}`;

/** The index of the value with the least `distance`. */
function nearest(values, distance) {
  const distances = values.map(distance);
  return distances.indexOf(least(distances));
}

function number(value, figures = 4) {
  if (!isNumber(value)) return value === -Infinity ? "−∞" : "–";
  const rounded = Number(value.toPrecision(figures));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e7);
  return (isPlain ? String(rounded) : rounded.toExponential()).replaceAll("-", "−");
}

/** The size and the name of the multiple of `unit` that suits `value`. */
function prefixed(value, unit) {
  const power = clamped(Math.floor(Math.log10(Math.abs(value) || 1) / 3 + 1e-12), -5, 4);
  return [1000 ** power, ["f", "p", "n", "µ", "m", "", "k", "M", "G", "T"][power + 5] + unit];
}

function quantity(value, unit, figures = 4) {
  const [size, name] = prefixed(value, unit);
  return `${number(value / size, figures)} ${name}`;
}

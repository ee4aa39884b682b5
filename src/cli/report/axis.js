// What plots against the same quantity share: the zoom, the cursor and the markers.

class Axis {
  cursor = null;
  /** Each is { number, at }. */
  markers = [];

  /** `rows` rise. `whole` and `view` are ranges of places, which are linear on the screen. */
  constructor(name, unit, rows, isLog = false) {
    const isAngle = unit === "°";
    [this.size, this.unit] = isAngle ? [1, unit] : prefixed(rows.at(-1), unit);
    this.isLog = isLog;
    this.rows = rows.filter(row => isNumber(this.place(row)));
    this.heading = `${name} in ${isAngle ? "degrees" : unit}`;
    this.label = isLog ? name : `${name} in ${isAngle ? "degrees" : this.unit}`;
    const ends = [this.rows[0], this.rows.at(-1)].map(row => this.place(row));
    this.view = this.whole = ends[0] < ends[1] ? ends : [0.99 * ends[0] - 1e-9, 1.01 * ends[0] + 1e-9];
    const steps = this.rows.slice(1).map((row, index) => [this.rows[index], row]);
    this.narrowest = Math.min(least(steps.map(([a, b]) => this.place(b) - this.place(a))), this.whole[1] - this.whole[0]);
    const finest = least(steps.map(([a, b]) => (b - a) / Math.abs(b)));
    const figures = steps.length ? clamped(Math.ceil(2 - Math.log10(finest)), 5, 12) : 8;
    this.read = value => (isAngle ? `${number(value)}°` : quantity(value, unit, figures));
  }

  place(value) {
    return this.isLog ? Math.log10(value) : value / this.size;
  }

  valueOf(place) {
    return this.isLog ? 10 ** place : place * this.size;
  }

  get isZoomed() {
    return this.view !== this.whole;
  }

  shows(value) {
    return this.view[0] <= this.place(value) && this.place(value) <= this.view[1];
  }

  /** The row that is nearest to a place. */
  rowAt(place) {
    return this.rows[nearest(this.rows, row => Math.abs(this.place(row) - place))];
  }

  /** Where a key acts: at the cursor, or else in the middle. */
  get focus() {
    return this.cursor ?? this.rowAt((this.view[0] + this.view[1]) / 2);
  }

  tell(method) {
    tell(liveViews().filter(view => view.axis === this), method);
  }

  show([low, high]) {
    const [first, last] = this.whole;
    const span = Math.max(high - low, this.narrowest);
    const start = clamped((low + high - span) / 2, first, last - span);
    this.view = span < (last - first) * (1 - 1e-9) ? [start, start + span] : this.whole;
    this.tell("draw");
  }

  zoom(factor, about) {
    factor = Math.min(factor, (this.view[1] - this.view[0]) / this.narrowest);
    this.show(this.view.map(end => about + (end - about) / factor));
  }

  point(value) {
    if (value === this.cursor) return;
    this.cursor = value;
    this.tell("follow");
  }

  /** Moves the cursor by a row, or by several where they are too close to see. The view follows. */
  step(direction) {
    const stride = Math.ceil(this.rows.filter(row => this.shows(row)).length / 250) || 1;
    const index = indexFrom(this.rows, this.focus) + direction * stride;
    this.point(this.rows[clamped(index, 0, this.rows.length - 1)]);
    const beyond = this.place(this.cursor) - clamped(this.place(this.cursor), ...this.view);
    if (beyond) this.show(this.view.map(end => end + beyond));
  }

  addMarker(at) {
    let number = 1;
    while (this.markers.some(marker => marker.number === number)) number++;
    this.markers.splice(number - 1, 0, { number, at });
    this.tell("draw");
  }

  removeMarker(marker) {
    this.markers = this.markers.filter(other => other !== marker);
    this.tell("draw");
  }

  /** Sets a marker, or removes one that is there or that `isHit`. */
  mark(at, isHit) {
    const old = this.markers.find(marker => marker.at === at || isHit?.(marker.at));
    if (old) this.removeMarker(old);
    else this.addMarker(at);
  }
}

/** Logarithmic where most rows would crowd into the first tenth of a linear one. */
function frequencyAxis(rows) {
  const [first, last] = [rows.find(row => row > 0), rows.at(-1)];
  return new Axis("frequency", "Hz", rows, rows.length >= 5 && last >= 99 * first && rows[rows.length >> 1] <= 0.11 * last);
}

/** Fields that move the markers to exact values, and buttons that add and remove them. */
function markerBar(axis) {
  const add = button("Add a marker", () => axis.addMarker(axis.focus));
  const markers = html("div");
  let fields = new Map();
  const fieldOf = marker => numberField(`M${marker.number} in ${axis.unit}`, "", value => {
    marker.at = clamped(value * axis.size, axis.rows[0], axis.rows.at(-1));
    axis.tell("draw");
  });
  const draw = () => {
    // Making them again would take the focus from one that is being edited.
    if (fields.size !== axis.markers.length || !axis.markers.every(marker => fields.has(marker))) {
      fields = new Map(axis.markers.map(marker => [marker, fieldOf(marker)]));
      refill(markers, axis.markers.map(marker => html("span", {}, `M${marker.number} `, fields.get(marker), ` ${axis.unit} `,
        button("×", () => (axis.removeMarker(marker), add.focus()), `Remove M${marker.number}`))));
    }
    fields.forEach((field, marker) => (field.value = Number((marker.at / axis.size).toPrecision(10))));
  };
  return live("controls markers", { axis, draw }, add, markers);
}

/** A plot's legend, with the values at the cursor and the markers. `lines` gives the same for a saved picture. */
function readout(axis, series) {
  const textAt = (one, at) => {
    const value = valueAt(one, at);
    return value === null ? "–" : (one.text ?? number)(value);
  };
  const marked = () => {
    const columns = axis.markers.map(({ number, at }) => [`M${number}\n${axis.read(at)}`, ...series.map(one => textAt(one, at))]);
    const [a, b] = axis.markers;
    if (!b || series.every(one => one.parts)) return columns;
    const change = one => (one.parts ? "" : number((valueAt(one, b.at) ?? NaN) - (valueAt(one, a.at) ?? NaN)));
    return [...columns, [`M${b.number}−M${a.number}\n${axis.read(b.at - a.at)}`, ...series.map(change)]];
  };
  let samples = [];
  const follow = () => {
    const at = axis.cursor;
    const columns = [at === null ? [] : [axis.read(at), ...series.map(one => textAt(one, at))], ...marked()];
    const cells = index => columns.map(column => column[index]);
    refill(element, table(series.map((one, index) => [[samples[index], one.name], ...cells(index + 1)]), ["", ...cells(0)]));
  };
  const draw = () => ((samples = series.map(sample)), follow());
  const lines = () => {
    const columns = [["", ...series.map(one => one.name)], ...marked()];
    return [null, ...series].map((one, index) => ({ one, cells: columns.map(column => column[index].replace("\n", " ")) }));
  };
  const element = live("readout", { axis, draw, follow, lines });
  return element;
}

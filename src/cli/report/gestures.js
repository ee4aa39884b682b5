// The mouse, touch and keys, as one set of actions on a plot.

const TAP_PIXELS = 6;
const KEY_PIXELS = 24;
const KEY_ZOOM = 1.5;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Places are pixels from the element's corner. `on` has `pan(shift)`, `zoom(factor, place)` and `reset()`.
 * It may have `point(place or null)`, `tap(place)`, `select(from, to, isDone)`, an `axis` whose cursor and
 * markers the keys work, and `keyPlace()`, about which they zoom.
 */
function gestures(element, on) {
  const pointers = new Map();
  let press = null;
  const placeOf = event => {
    const box = element.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const between = (from, to) => to.map((part, axis) => part - from[axis]);
  const distance = (from, to) => Math.hypot(...between(from, to));
  const middle = () => [element.clientWidth / 2, element.clientHeight / 2];

  const pointerdown = event => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
    const selects = on.select && event.pointerType === "mouse" && !event.shiftKey;
    press = pointers.size === 1 ? { from: placeOf(event), selects } : null;
    on.point?.(placeOf(event));
  };
  const pointermove = event => {
    const [last, place] = [pointers.get(event.pointerId), placeOf(event)];
    if (!last) return on.point?.(place);
    pointers.set(event.pointerId, place);
    const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
    if (other) {
      on.pan(between(last, place).map(part => part / 2));
      on.zoom((distance(other, place) || 1) / (distance(other, last) || 1), place.map((part, axis) => (part + other[axis]) / 2));
    } else if (press && (press.isDrag ||= distance(press.from, place) > TAP_PIXELS)) {
      if (press.selects) on.select(press.from, place, false);
      else if (on.axis && event.pointerType !== "mouse") on.point(place);
      else on.pan(between(last, place));
    }
  };
  const release = event => {
    if (!pointers.delete(event.pointerId) || !press) return;
    const isUp = event.type === "pointerup";
    if (press.isDrag && press.selects) on.select(press.from, isUp ? placeOf(event) : press.from, true);
    else if (!press.isDrag && isUp) on.tap?.(press.from);
    press = null;
  };
  // A bare wheel scrolls the page, unless the plot was chosen. A trackpad's pinch comes with Ctrl.
  const wheel = event => {
    if (!event.ctrlKey && !event.metaKey && document.activeElement !== element) return;
    event.preventDefault();
    on.zoom(Math.exp(-clamped(event.deltaY * (event.deltaMode ? 16 : 1), -30, 30) / 120), placeOf(event));
  };
  const keydown = event => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [arrow, about] = [ARROWS[event.key], on.keyPlace?.() ?? middle()];
    if (arrow?.[0] && on.axis && !event.shiftKey) on.axis.step(arrow[0]);
    else if (arrow) on.pan(arrow.map(part => -KEY_PIXELS * part)), on.axis || on.point?.(middle());
    else if (event.key === "+" || event.key === "=") on.zoom(KEY_ZOOM, about);
    else if (event.key === "-") on.zoom(1 / KEY_ZOOM, about);
    else if (event.key === "0" || event.key === "Escape") on.reset();
    else if (event.key === "Enter" && on.axis) on.axis.mark(on.axis.focus);
    else return;
    event.preventDefault();
  };
  return filled(element, {
    tabindex: 0, role: "application",
    pointerdown, pointermove, pointerup: release, pointercancel: release, wheel, keydown,
    pointerleave: event => event.pointerType === "mouse" && on.point?.(null),
    dblclick: () => on.reset(),
    // Otherwise two fingers would scroll the page.
    touchmove: event => event.touches.length > 1 && event.cancelable && event.preventDefault(),
  });
}

/** The zoom of a drawing that reaches `half` from the origin along x and y. Its y points up. */
class Plane {
  times = 1;
  centre = [0, 0];

  constructor(half, draw) {
    Object.assign(this, { half, draw });
  }

  fit(width, height, margin) {
    this.middle = [width / 2, height / 2];
    this.scale = this.times * least(this.middle.map((room, axis) => (room - margin) / this.half[axis]));
  }

  place([x, y]) {
    return [this.middle[0] + this.scale * (x - this.centre[0]), this.middle[1] - this.scale * (y - this.centre[1])];
  }

  pointAt([x, y]) {
    return [this.centre[0] + (x - this.middle[0]) / this.scale, this.centre[1] - (y - this.middle[1]) / this.scale];
  }

  get isZoomed() {
    return this.times > 1 || this.centre.some(part => part);
  }

  show(times, centre) {
    Object.assign(this, { times, centre: centre.map((part, axis) => clamped(part, -this.half[axis], this.half[axis])) });
    this.draw();
  }

  actions = {
    pan: ([x, y]) => this.show(this.times, this.pointAt([this.middle[0] - x, this.middle[1] - y])),
    zoom: (factor, place) => {
      const times = clamped(this.times * factor, 1, 1000);
      const centre = this.pointAt(place).map((part, axis) => part + (this.centre[axis] - part) * this.times / times);
      this.show(times, times > 1 ? centre : [0, 0]);
    },
    reset: () => this.show(1, [0, 0]),
  };
}

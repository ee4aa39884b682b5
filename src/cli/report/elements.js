// Elements and controls. A string among an element's children is always plain text.

function filled(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(child => child));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const refill = (element, ...children) => (element.replaceChildren(), filled(element, {}, children));
const row = (...children) => html("div", { class: "row" }, children);
const note = (...children) => html("p", {}, children);
const list = lines => html("ul", {}, lines.map(line => html("li", {}, line)));
const button = (text, click, name) => html("button", { click, title: name, "aria-label": name }, text);
const setPressed = (element, isPressed) => element.setAttribute("aria-pressed", isPressed);
const section = (id, title, isOpen, ...children) =>
  html("details", { id, open: isOpen && "" }, html("summary", {}, title), children);
const controls = (...groups) =>
  html("div", { class: "controls" }, groups.filter(group => group).map(group => html("div", {}, group)));
const figure = (title, tools, ...children) => html("figure", { "aria-label": title },
  html("figcaption", {}, html("h3", {}, title), html("div", { class: "tools" }, tools)), children);

const table = (rows, head) => html("table", {},
  head && html("thead", {}, html("tr", {}, head.map(cell => html("th", {}, cell)))),
  html("tbody", {}, rows.map(cells => html("tr", {}, cells.map(cell => html("td", {}, cell))))));

/** Buttons of which one is pressed. `show` is called with its index, now and at every change. */
function choice(names, show, first = 0) {
  const press = index => {
    buttons.forEach((one, own) => setPressed(one, own === index));
    show(index);
  };
  const buttons = names.map((name, index) => button(name, () => press(index)));
  press(first);
  return buttons;
}

function toggle(content, isOn, change) {
  const element = button(content, () => (setPressed(element, (isOn = !isOn)), change(isOn)));
  setPressed(element, isOn);
  return element;
}

/** `change` only hears of numbers. */
const numberField = (name, value, change) => html("input", {
  type: "number", step: "any", value, "aria-label": name,
  change: ({ target }) => isNumber(target.valueAsNumber) && change(target.valueAsNumber),
});

/** One stop for Tab, however many buttons it holds. The arrow keys move within it. */
function toolbar(name, buttons) {
  const enter = target => buttons.forEach(one => (one.tabIndex = one === target ? 0 : -1));
  enter(buttons[0]);
  return html("div", {
    role: "toolbar", "aria-label": name,
    focusin: event => enter(event.target),
    keydown: event => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) buttons.at((buttons.indexOf(event.target) + step) % buttons.length).focus();
    },
  }, buttons);
}

const resizing = new ResizeObserver(entries => tell(entries.map(entry => entry.target), "draw"));
customElements.define("live-view", class extends HTMLElement {
  connectedCallback() {
    resizing.observe(this);
  }
  disconnectedCallback() {
    resizing.unobserve(this);
    this.close?.();
  }
});

/**
 * An element whose `draw` runs when its size, the theme or its `axis` changes. `follow` runs when that
 * axis's cursor moves, and `close` when the element leaves the page.
 */
const live = (kind, members, ...children) => Object.assign(html("live-view", { class: kind }, children), members);
const liveViews = () => [...document.querySelectorAll("live-view")];
const tell = (views, method) => views.filter(view => view.clientWidth).forEach(view => view[method]?.());

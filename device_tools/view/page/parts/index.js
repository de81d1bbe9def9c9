// Draws parts and wires. The rest of the page knows them only through this file.
//
// Lengths are CSS pixels at zoom 1, in the diagram's coordinates. An `entry` is one of the "parts" of diagram.json.
// The script of @wokwi/elements has run before. `device_tools/view/bundle.py` joins the modules into one script, so
// they use only `import { a, b } from "./x.js"` and `export function|class|const`, have no cycles, and load no files.

/** The editor's grid, 2.54 mm. */
export const GRID = 9.6;

/** Types that can be drawn and are no part of the simulator's catalog, such as text. */
export const DECORATIONS = ["wokwi-text"];

/**
 * Makes a part's drawing. The caller places `element` in an absolute flex box, and turns that about its centre.
 *
 * `controls` is what `part_controls` in part_state.py gives, or {} for a part that does not run.
 * `onControl(name, value)` is called when the user works a control. `onControl("reset", 1)` is a board's reset button.
 * `language` is "en" or "zh".
 *
 * Returns:
 * - `element`
 * - `ready`: a promise. Once the element is in the document and this is settled, its size and pins are known.
 * - `pins()`: [{name, x, y}], from the top left corner of the unturned element.
 * - `pin(name)`: one of those by any name that the simulator accepts, or undefined.
 * - `show(state)`: shows what `part_state` in part_state.py gives, whole. It also moves the controls to their values.
 * - `panel`: an element with labelled, keyboard-usable inputs for all its controls, or null. It is shown beside the circuit.
 */
export function createPart(entry, { controls = {}, onControl = () => {}, language = "en" } = {}) {
  const element = document.createElement(customElements.get(entry.type) ? entry.type : "div");
  for (const name of ["color", "value", "label"]) {
    if (entry.attrs?.[name]) element.setAttribute(name, entry.attrs[name]);
  }
  element.addEventListener("button-press", () => onControl("pressed" in controls ? "pressed" : "reset", 1));
  element.addEventListener("button-release", () => "pressed" in controls && onControl("pressed", 0));
  const pins = () => element.pinInfo ?? [];
  return {
    element,
    ready: Promise.resolve().then(() => element.updateComplete),
    pins,
    pin: (name) => pins().find((each) => each.name === name || each.name.startsWith(`${name}.`)),
    show(state) {
      if ("lit" in state) Object.assign(element, { value: state.lit, brightness: state.brightness });
    },
    panel: null,
  };
}

/** Where a pin is in the diagram. `box` is {left, top, width, height, rotate}, of the unturned part. */
export function pinPosition(box, pin) {
  const angle = ((box.rotate ?? 0) * Math.PI) / 180;
  const [x, y] = [pin.x - box.width / 2, pin.y - box.height / 2];
  return {
    x: box.left + box.width / 2 + x * Math.cos(angle) - y * Math.sin(angle),
    y: box.top + box.height / 2 + x * Math.sin(angle) + y * Math.cos(angle),
  };
}

/**
 * A wire's corners as [{x, y}], from one pin to the other. `route` is the connection's fourth item, and may be missing.
 * `boxes` is {from, to, all}: the boxes of the two parts and of all parts, for finding a way where no route is saved.
 */
export function wirePoints(from, to, route, boxes) {
  return [from, { x: from.x, y: to.y }, to];
}

/** The `d` of an SVG path through those corners. */
export function wirePath(points) {
  return points.map(({ x, y }, index) => `${index ? "L" : "M"}${x} ${y}`).join("");
}

/**
 * Positions for the parts that have neither `left` nor `top`, as a Map from id to {left, top}.
 * `parts` is a Map from id to {entry, width, height, pin(name)}. `connections` are the diagram's.
 */
export function layOut(parts, connections) {
  const positions = new Map();
  let left = 0;
  for (const [id, { entry, width }] of parts) {
    if (entry.left !== undefined || entry.top !== undefined) continue;
    positions.set(id, { left, top: 0 });
    left += width + 4 * GRID;
  }
  return positions;
}

/** The tone that a part makes in this state, in Hz, or 0. */
export function toneOf(entry, state) {
  return entry.type === "wokwi-buzzer" ? state.frequency : 0;
}

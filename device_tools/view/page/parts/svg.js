// What our own drawings are made of. A drawing is {element, pins(), show(state)}, and may have `find(name)`.

/** The editor's grid, 2.54 mm. */
export const GRID = 9.6;
export const MM = GRID / 2.54;
export const METAL = "#b9bec4";
export const GOLD = "#d9b44a";
export const PLASTIC = "#1f2226";
export const UNLIT = "#3a3d42";

/** An SVG element. Children that are strings become text, never markup. */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const rect = (x, y, width, height, fill, rx = 0) => svg("rect", { x, y, width, height, fill, rx });
export const circle = (cx, cy, r, fill) => svg("circle", { cx, cy, r, fill });
export const line = (d, stroke, width = 2) =>
  svg("path", { d, stroke, fill: "none", "stroke-width": width, "stroke-linecap": "round" });

/** Text whose middle line is at `y`. */
export function label(x, y, text, { size = 5.5, fill = "#fff", anchor = "middle", turn = 0 } = {}) {
  const place = `translate(${x} ${y}) rotate(${turn})`;
  return svg("text", { transform: place, dy: "0.35em", fill, "font-size": size, "text-anchor": anchor }, text);
}

/** Pins in a line. `names` has spaces between them, unless it is a list. */
export function pinRow(names, x, y, stepX, stepY) {
  const list = Array.isArray(names) ? names : names.split(" ");
  return list.map((name, index) => ({ name, x: x + index * stepX, y: y + index * stepY }));
}

/** Plated holes. */
export const pads = (pins) => pins.map(({ x, y }) => [circle(x, y, 3.2, GOLD), circle(x, y, 1.6, PLASTIC)]);

/** Metal legs, which go from the pins by `dx` and `dy`. */
export const legs = (pins, dx, dy) => line(pins.map(({ x, y }) => `M${x} ${y}l${dx} ${dy}`).join(""), METAL, 2.6);

/** The pins' names, each `dx` and `dy` from its pin. */
export function pinLabels(pins, dx, dy, options = {}) {
  const anchor = dx > 0 ? "start" : dx < 0 ? "end" : "middle";
  return pins.map(({ name, x, y }) => label(x + dx, y + dy, name.replace(/\.\d+$/, ""), { anchor, ...options }));
}

/** A small indicator LED. `set` takes its brightness, from 0 to 1. */
export function lamp(x, y, color) {
  const light = svg("g", { opacity: 0 }, circle(x, y, 6, color), rect(x - 3, y - 2, 6, 4, color, 1));
  light.firstChild.setAttribute("opacity", 0.4);
  return {
    element: svg("g", {}, rect(x - 3, y - 2, 6, 4, "#8b8f88", 1), light),
    set: (brightness) => light.setAttribute("opacity", Math.sqrt(Number(brightness ?? 0))),
  };
}

export function drawing(width, height, pins, shapes, show = () => {}) {
  const picture = svg("svg", { width, height, "font-family": "sans-serif" }, shapes);
  picture.style.cssText = "display: block; overflow: visible; user-select: none";
  const element = document.createElement("div");
  element.style.cssText = "position: relative; flex: none";
  element.append(picture);
  return { element, pins: () => pins, show };
}

/** A numeric attribute that decides a part's size, kept within what can be drawn. */
export function count(value, usual, most) {
  const number = Math.floor(Number(value));
  return number >= 1 ? Math.min(number, most) : usual;
}

/** An attribute that names a colour. Anything else, such as a `url()`, gives the usual one. */
export function colorOf(value, usual) {
  return typeof value === "string" && CSS.supports("color", value) && !value.includes("var(") ? value : usual;
}

/** The bytes of a base64 text in a part's state. */
export const bytesOf = (text) => Uint8Array.from(atob(text ?? ""), (character) => character.charCodeAt(0));

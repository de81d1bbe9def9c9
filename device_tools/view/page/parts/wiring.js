// Breadboards, the supply symbols, junctions and text.
import { GRID, circle, drawing, label, line, rect, svg } from "./svg.js";

const RED = "#d5382f";
const BLUE = "#2f66d5";
/** Each row of holes, by its steps below row a. */
const ROWS = { a: 0, b: 1, c: 2, d: 3, e: 4, f: 7, g: 8, h: 9, i: 10, j: 11 };
const RAILS = { tp: -4, tn: -3, bp: 14, bn: 15 };
const RAIL_GROUP = 5;

/** Hole `1t.a` is at `x` and `y`. The rails begin `railStart` columns to its right. */
function breadboard({ columns, x, y, railHoles = 0, railStart = 0 }) {
  const [width, height] = [2 * x + (columns - 1) * GRID, 2 * y + ROWS.j * GRID];
  const pins = [];
  const marks = [];
  const ink = { size: 5, fill: "#77746c" };
  for (const [row, steps] of Object.entries(ROWS)) {
    for (let column = 1; column <= columns; column++) {
      pins.push({ name: `${column}${row < "f" ? "t" : "b"}.${row}`, x: x + (column - 1) * GRID, y: y + steps * GRID });
    }
    marks.push(label(x - 8, y + steps * GRID, row, ink));
  }
  for (let column = 5; column <= columns; column += 5) {
    marks.push([y - 7, height - y + 7].map((top) => label(x + (column - 1) * GRID, top, String(column), ink)));
  }
  for (const [rail, steps] of railHoles ? Object.entries(RAILS) : []) {
    for (let hole = 0; hole < railHoles; hole++) {
      const column = railStart + hole + Math.floor(hole / RAIL_GROUP);
      pins.push({ name: `${rail}.${hole + 1}`, x: x + column * GRID, y: y + steps * GRID });
    }
    const isPlus = rail.endsWith("p");
    marks.push(line(`M${x} ${y + steps * GRID + (isPlus ? -7 : 7)}H${width - x}`, isPlus ? RED : BLUE, 1));
    marks.push(label(x - 9, y + steps * GRID, isPlus ? "+" : "−", { size: 10, fill: isPlus ? RED : BLUE }));
  }
  const holes = svg("path", {
    fill: "#55534e",
    d: pins.map((pin) => `M${pin.x - 1.7} ${pin.y - 1.7}h3.4v3.4h-3.4z`).join(""),
  });
  const body = [rect(0, 0, width, height, "#e9e6dd", 4), rect(0, height / 2 - 4, width, 8, "#d3cfc4")];
  const byName = new Map(pins.map((pin) => [pin.name, pin]));
  // The simulator takes any number for a rail's hole, or none.
  const find = (name) => byName.get(name.toLowerCase()) ?? byName.get(`${name.toLowerCase().replace(/\.\d+$/, "")}.1`);
  return { ...drawing(width, height, pins, [body, marks, holes]), find };
}

function text(attrs) {
  const element = document.createElement("div");
  element.style.cssText = "white-space: pre; font: 16px sans-serif; min-width: 1em; min-height: 1em";
  element.textContent = attrs.text ?? "";
  return { element, pins: () => [], show() {} };
}

export const WIRING = {
  "wokwi-breadboard": () => breadboard({ columns: 63, x: 26, y: 51, railHoles: 50, railStart: 2 }),
  "wokwi-breadboard-half": () => breadboard({ columns: 30, x: 26, y: 51, railHoles: 25, railStart: 1 }),
  "wokwi-breadboard-mini": () => breadboard({ columns: 17, x: 12, y: 11 }),
  "wokwi-vcc": (attrs) =>
    drawing(
      19,
      29,
      [{ name: "VCC", x: 9.6, y: 28.04 }],
      [
        line("M9.6 28V11M3.6 18l6 -7l6 7", RED),
        label(9.6, 4, attrs.voltage ? `${attrs.voltage} V` : "VCC", { size: 8, fill: "currentColor" }),
      ],
    ),
  "wokwi-gnd": () =>
    drawing(
      20,
      37,
      [{ name: "GND", x: 10.2, y: 0 }],
      [
        line("M10.2 0V16M1.2 16h18M4.7 21h11M8.2 26h4", "currentColor"),
        label(10.2, 33, "GND", { size: 7, fill: "currentColor" }),
      ],
    ),
  "wokwi-junction": () => drawing(GRID, GRID, [{ name: "J", x: 4.8, y: 4.8 }], circle(4.8, 4.8, 3.5, "#2e9e44")),
  "wokwi-text": text,
  "wokwi-logo": () => text({ text: "Wokwi" }),
};

// Plots the numbers on each serial line, as the Arduino IDE's plotter does.

import { byId, element, freshCanvas, hint, themeColor } from "./dom.js";
import { on } from "./server.js";
import { word } from "./words.js";

const MOST_POINTS = 300;
const COLORS = ["#2f81f7", "#e8710a", "#1e9e55", "#d6409f", "#8e6cef", "#0aa2b0", "#b08800", "#e5484d"];
const AXIS_WIDTH = 52;
const NUMBER = /(?:([\p{L}_][\p{L}\d_]*)\s*[:=：]\s*)?(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)/giu;
/** What an ESP32's ROM and ESP-IDF print is full of numbers that are no readings. */
const BOOT_LOG = /^(ets |ESP-ROM:|Build:|rst:|configsip:|SPIWP:|clk_drv:|mode:.IO|load:0x|ho \d|entry 0x|[IWE] \(\d+\) )/;

const series = new Map();
let isDue = false;

function addLine(line) {
  if (BOOT_LOG.test(line)) return;
  [...line.matchAll(NUMBER)].forEach(([, label, number], index) => {
    const name = label ?? String(index + 1);
    if (!series.has(name) && series.size < COLORS.length) series.set(name, []);
    const points = series.get(name);
    if (Number.isFinite(Number(number)) && points?.push(Number(number)) > MOST_POINTS) points.shift();
  });
}

function draw() {
  isDue = false;
  const legend = [...series].map(([name, points], index) =>
    element("span", { style: `color: ${COLORS[index]}` }, `${name}: ${points.at(-1)}`),
  );
  byId("legend").replaceChildren(...(legend.length ? legend : [hint(word("plotHint"))]));
  const { pen, width, height } = freshCanvas(byId("plot-canvas"));
  const all = [...series.values()].flat();
  if (!all.length) return;
  const [least, most] = [Math.min(...all), Math.max(...all)];
  const yOf = (value) => height - 8 - (most > least ? (value - least) / (most - least) : 0.5) * (height - 16);
  Object.assign(pen, { font: "11px sans-serif", textAlign: "right", textBaseline: "middle", lineWidth: 1.5 });
  for (const value of new Set([least, (least + most) / 2, most])) {
    pen.fillStyle = themeColor("line");
    pen.fillRect(AXIS_WIDTH, yOf(value), width, 1);
    pen.fillStyle = themeColor("dim");
    pen.fillText(Number(value.toPrecision(5)), AXIS_WIDTH - 6, yOf(value));
  }
  const step = (width - AXIS_WIDTH) / Math.max(1, ...[...series.values()].map((points) => points.length - 1));
  [...series.values()].forEach((points, index) => {
    pen.strokeStyle = COLORS[index];
    pen.beginPath();
    points.forEach((value, at) => pen.lineTo(width - (points.length - 1 - at) * step, yOf(value)));
    pen.stroke();
  });
}

function redraw() {
  if (isDue || byId("plot").hidden) return;
  isDue = true;
  requestAnimationFrame(draw);
}

for (const tab of ["plot", "waves"]) {
  byId(`show-${tab}`).onclick = () => {
    for (const each of ["plot", "waves"]) {
      byId(each).hidden = each !== tab;
      byId(`show-${each}`).ariaPressed = String(each === tab);
    }
    byId("window").hidden = tab === "plot";
    redraw();
  };
}
on("lines", (lines) => (lines.slice(-MOST_POINTS).forEach(addLine), redraw()));
on("cleared", () => (series.clear(), redraw()));
for (const name of ["language", "theme"]) on(name, redraw);

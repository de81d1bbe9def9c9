// The waveforms of the board's pins, and of the wires that the user adds.

import { byId, element, freshCanvas, smallButton, themeColor } from "./dom.js";
import { askWith, on, send, values } from "./server.js";
import { word } from "./words.js";

const WINDOWS_MS = [1, 10, 100, 1000, 5000, 20_000];
const ASK_EVERY_MS = 120;

const watched = new Set();
const canvases = new Map();
const inSight = new Set();
const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inSight[isIntersecting ? "add" : "delete"](target.dataset.pin);
});
let askedAt = 0;

function drawRows() {
  sight.disconnect();
  inSight.clear();
  canvases.clear();
  const rows = [...new Set([...watched, ...(values.get("pins") ?? [])])].map((end) => {
    const canvas = element("canvas", { role: "img", ariaLabel: end });
    canvas.dataset.pin = end;
    canvases.set(end, canvas);
    sight.observe(canvas);
    const expect = smallButton(word("expect"), () => send({ do: "expect", pin: end }), "recording");
    expect.ariaLabel = `${word("expect")} ${end}`;
    return element("div", { className: "wave" }, element("span", { title: end }, end), canvas, expect);
  });
  byId("waves").replaceChildren(...rows);
}

/** Each sample is a share of the width and the volts from there on. A floating pin is a grey line in the middle. */
function drawWave(canvas, samples, colors) {
  const { pen, width, height } = freshCanvas(canvas);
  const most = Math.max(values.get("status").volts, ...samples.map(([, volts]) => volts));
  const yOf = (volts) => height - 1.5 - (volts === null ? 0.5 : volts / most) * (height - 3);
  samples.forEach(([share, volts], at) => {
    const [x, y] = [share * width, yOf(volts)];
    const [endShare, nextVolts] = samples[at + 1] ?? [1, volts];
    pen.fillStyle = volts === null ? colors.floating : colors.driven;
    pen.fillRect(x, y - 0.75, endShare * width - x, 1.5);
    pen.fillRect(endShare * width - 0.5, y, 1, yOf(nextVolts) - y);
  });
}

byId("window").append(...WINDOWS_MS.map((ms) => new Option(ms < 1000 ? `${ms} ms` : `${ms / 1000} s`, ms)));
byId("window").value = 5000;
for (const name of ["pins", "language"]) on(name, drawRows);
on("watch", (end) => (watched.add(end), drawRows(), byId("show-waves").click()));
on("waves", (waves) => {
  const colors = { driven: themeColor("good"), floating: themeColor("dots") };
  for (const [end, samples] of Object.entries(waves)) if (canvases.has(end)) drawWave(canvases.get(end), samples, colors);
});
askWith(() => {
  if (!inSight.size || performance.now() < askedAt + ASK_EVERY_MS) return {};
  askedAt = performance.now();
  return { waves: [...inSight], windowMs: Number(byId("window").value) };
});

// Shows the voltage of the pin or wire under the pointer.

import { circuit } from "./circuit.js";
import { byId, setText } from "./dom.js";
import { askWith, on } from "./server.js";
import { word } from "./words.js";

const OFFSET = 14;
const tip = byId("probe");
let probed;

function describe({ end, volts, hertz, duty }) {
  const level = volts === null ? word("floating") : `${volts.toFixed(2)} V`;
  const pulses = hertz ? `\n${Number(hertz.toPrecision(4))} Hz, ${(100 * duty).toFixed(1)} %` : "";
  return `${end}  ${level}${pulses}`;
}

function point(event) {
  const { wire, end } = event.target.closest("[data-wire], [data-end]")?.dataset ?? {};
  const now = event.type === "pointerleave" ? undefined : (end ?? circuit.connections[wire]?.[0]);
  if (now !== probed) setText(tip, now ?? "");
  probed = now;
  tip.hidden = !probed;
  if (probed) Object.assign(tip.style, { left: `${event.clientX + OFFSET}px`, top: `${event.clientY + OFFSET}px` });
}

for (const name of ["pointermove", "pointerleave"]) byId("stage").addEventListener(name, point);
askWith(() => ({ probe: probed }));
on("probe", (reading) => reading.end === probed && setText(tip, describe(reading)));

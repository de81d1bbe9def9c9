// Sounds the buzzers. A browser allows sound only once the user has touched the page.

import { circuit } from "./circuit.js";
import { byId, isPressed } from "./dom.js";
import { toneOf } from "./parts/index.js";
import { on, values } from "./server.js";

const VOLUME = 0.04;
const oscillators = new Map();
let output = null;

function play(id, hertz) {
  if (!hertz) {
    oscillators.get(id)?.stop();
    oscillators.delete(id);
    return;
  }
  if (!output) {
    const context = new AudioContext();
    output = new GainNode(context, { gain: VOLUME });
    output.connect(context.destination);
  }
  if (!oscillators.has(id)) {
    oscillators.set(id, new OscillatorNode(output.context, { type: "square", frequency: hertz }));
    oscillators.get(id).connect(output);
    oscillators.get(id).start();
  }
  oscillators.get(id).frequency.value = hertz;
}

function update(id) {
  const [part, state] = [circuit.parts.get(id), values.get(`part:${id}`)];
  const isOn = isPressed(byId("sound")) && values.get("status")?.state === "running" && !values.get("gone");
  play(id, isOn && part && state ? toneOf(part.entry, state) : 0);
}

function updateAll() {
  new Set([...oscillators.keys(), ...circuit.parts.keys()]).forEach(update);
}

byId("sound").onclick = () => {
  byId("sound").ariaPressed = String(!isPressed(byId("sound")));
  updateAll();
};
for (const name of ["pointerdown", "keydown"]) addEventListener(name, () => output?.context.resume());
for (const name of ["status", "gone", "drawn"]) on(name, updateAll);
on("part", update);

// Selecting and editing, with the pointer and the keyboard. Each edit is saved at once by the server.

import { circuit, drawPins, drawWires, endPosition, place, select, shortType, splitEnd } from "./circuit.js";
import { byId, isPressed } from "./dom.js";
import { DECORATIONS, GRID, wirePath } from "./parts/index.js";
import { emit, on, send, values } from "./server.js";
import { ARROWS, diagramPoint, drag, fit, holdStill } from "./viewport.js";

const stage = byId("stage");
let wireStart = null;
let added = null;
let pending = { count: 0, revision: null };

export const isEditing = () => isPressed(byId("edit"));
const rounded = (length) => Math.round(length * 100) / 100;

/** An edit is for the revision that the user saw, or for what this page's own edits have since made of it. */
async function save(request) {
  if (!pending.count++) pending.revision = values.get("diagram").revision;
  circuit.isSaving = true;
  const reply = await send(() => ({ ...request, revision: pending.revision }));
  pending = { count: pending.count - 1, revision: reply?.diagram.revision ?? pending.revision };
  circuit.isSaving = pending.count > 0;
  emit("saved");
}

export function edit(...changes) {
  // Parts that were laid out here would move about after each change, so their places are saved first.
  const laidOut = [...circuit.parts].filter(([, part]) => part.isLaidOut);
  const places = laidOut.map(([id, { box }]) => ({ place: id, left: rounded(box.left), top: rounded(box.top) }));
  holdStill();
  return save({ do: "edit", changes: [...places, ...changes] });
}

function savePlace(id, ...keys) {
  const part = circuit.parts.get(id);
  place(part);
  return edit({ unplug: id }, { place: id, ...Object.fromEntries(keys.map((key) => [key, rounded(part.box[key])])) });
}

export function turn(id) {
  const { box } = circuit.parts.get(id);
  box.rotate = (box.rotate + 90) % 360;
  savePlace(id, "rotate");
}

export function removeSelection() {
  const { part, wire } = circuit.selection;
  if (part === undefined && wire === undefined) return;
  select({});
  stage.focus();
  edit(part === undefined ? { unwire: wire } : { delete: part });
}

export function addWire(one, other) {
  const has = (pattern) => [one, other].some((end) => pattern.test(splitEnd(end)[1]));
  const color = has(/^(GND|VSS)/i) ? "black" : has(/^(VCC|VDD|VIN|5V|3V3|3\.3V|V\+)/i) ? "red" : "green";
  edit({ wire: [one, other], color });
}

function addPart(type) {
  const stem = shortType(type).replace(/[^a-z0-9]/g, "").replace(/\d$/, "$&_");
  let number = 1;
  while (circuit.parts.has(stem + number)) number++;
  const boxes = [...circuit.parts.values()].map((part) => part.box);
  const left = boxes.length ? Math.max(...boxes.map((box) => box.left + box.width)) + 3 * GRID : 0;
  const top = boxes.length ? Math.min(...boxes.map((box) => box.top)) : 0;
  added = stem + number;
  edit({ add: added, type }, { place: added, left: rounded(left), top: rounded(top) });
}

function startWire(end) {
  wireStart = end;
  byId("new-wire").removeAttribute("d");
}

function touchPin(end) {
  if (wireStart && wireStart !== end) addWire(wireStart, end);
  startWire(wireStart ? null : end);
  // Dragging from one pin to another joins them too.
  if (wireStart) drag(() => {}, ({ target }) => (target.dataset?.end ?? end) !== end && touchPin(target.dataset.end));
}

function dragPart(id, event) {
  const part = circuit.parts.get(id);
  const [start, { left, top }] = [diagramPoint(event), part.box];
  const move = (now) => {
    const at = diagramPoint(now);
    const snap = (length) => (now.altKey ? length : Math.round(length / GRID) * GRID);
    const moved = { left: left + snap(at.x - start.x), top: top + snap(at.y - start.y) };
    if (moved.left === part.box.left && moved.top === part.box.top) return;
    Object.assign(part.box, moved);
    place(part);
    drawWires();
    drawPins();
  };
  drag(move, () => (part.box.left !== left || part.box.top !== top) && savePlace(id, "left", "top"));
}

stage.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  const { part, wire, end } = event.target.closest("[data-part], [data-wire], [data-end]")?.dataset ?? {};
  if (end && isEditing()) return touchPin(end);
  startWire(null);
  select(wire ? { wire: Number(wire) } : { part: end ? splitEnd(end)[0] : part });
  if (part !== undefined && isEditing()) dragPart(part, event);
}, { capture: true });
stage.addEventListener("pointermove", (event) => {
  const from = wireStart && endPosition(wireStart);
  if (from) byId("new-wire").setAttribute("d", wirePath([from, diagramPoint(event)]));
});
stage.addEventListener("focusin", ({ target }) => target.dataset.part && select({ part: target.dataset.part }));

addEventListener("keydown", (event) => {
  const [key, id] = [event.key.toLowerCase(), circuit.selection.part];
  if (key === "escape") startWire(null);
  if (!isEditing() || event.target.matches("input")) return;
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    byId(key === "y" || event.shiftKey ? "redo" : "undo").click();
  } else if (!stage.contains(event.target)) return;
  else if (key === "delete" || key === "backspace") removeSelection();
  else if (key === "r" && circuit.parts.has(id)) turn(id);
  else if (event.key in ARROWS && circuit.parts.has(id) && event.target !== stage) {
    const [{ box }, [x, y]] = [circuit.parts.get(id), ARROWS[event.key]];
    Object.assign(box, { left: box.left + x * GRID, top: box.top + y * GRID });
    savePlace(id, "left", "top");
  } else return;
  event.preventDefault();
});

byId("edit").onclick = () => {
  byId("edit").ariaPressed = String(document.body.classList.toggle("is-editing"));
  startWire(null);
  emit("selected");
};
for (const name of ["undo", "redo"]) byId(name).onclick = () => (select({}), save({ do: name }));
byId("add-part").onclick = () => addPart(byId("add").value);

on("types", (types) => {
  const options = [...types, ...DECORATIONS].map((type) => new Option(shortType(type), type, false, type === "wokwi-led"));
  byId("add").replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
  byId("add").value = "wokwi-led";
});
on("diagram", (diagram) => {
  for (const name of ["undo", "redo"]) byId(name).disabled = !diagram[name];
});
on("drawn", () => {
  if (!circuit.parts.has(added)) return;
  fit();
  circuit.parts.get(added).holder.focus();
  added = null;
});

// The panel on the selected part or wire: its state, and in the editor its attributes and wires.

import { circuit, splitEnd, title } from "./circuit.js";
import { byId, element, hint, row, setText, smallButton } from "./dom.js";
import { addWire, edit, isEditing, removeSelection, turn } from "./editor.js";
import { askWith, emit, on, send, values } from "./server.js";
import { word } from "./words.js";

const ASK_EVERY_MS = 150;
const stateRows = element("div");
let cells = new Map();
let askedAt = 0;
let shown = "";

function field(label, value, onChange) {
  const input = element("input", { value, ariaLabel: label, onchange: () => onChange(input.value.trim()) });
  return row(element("span", {}, label), input);
}

function choice(label, texts) {
  return element("select", { ariaLabel: label }, ...texts.map((text) => new Option(text)));
}

function attributeRows({ entry }) {
  const set = (attribute, value) => edit({ attribute, of: entry.id, value });
  const attrs = entry.attrs ?? {};
  const names = new Set([...Object.keys(attrs), ...(values.get("parts")?.[entry.id]?.attributes ?? [])]);
  const [name, value] = ["name", "value"].map((key) => element("input", { placeholder: word(key), ariaLabel: word(key) }));
  return [
    element("h3", {}, word("attributes")),
    ...[...names].map((each) => field(each, String(attrs[each] ?? ""), (text) => set(each, text))),
    row(name, value, smallButton(word("set"), () => name.value.trim() && set(name.value.trim(), value.value.trim()))),
  ];
}

/** All wiring can be done here too, without a pointer. */
function wireRows({ entry, drawing }) {
  const own = circuit.connections.flatMap(([one, other], index) =>
    [one, other].some((end) => splitEnd(end)[0] === entry.id)
      ? row(element("span", {}, `${one} – ${other}`), smallButton(word("remove"), () => edit({ unwire: index })))
      : [],
  );
  const from = choice(word("from"), drawing.pins().map((pin) => pin.name));
  const to = choice(word("to"), [...byId("pins").children].map((dot) => dot.dataset.end));
  const connect = smallButton(word("connect"), () => addWire(`${entry.id}:${from.value}`, to.value));
  return from.length ? [element("h3", {}, word("wires")), ...own, row(from, to, connect)] : [];
}

function content() {
  const part = circuit.parts.get(circuit.selection.part);
  const index = circuit.selection.wire;
  const remove = smallButton(word("remove"), removeSelection);
  if (part && isEditing()) {
    const actions = row(smallButton(word("turn"), () => turn(part.entry.id)), remove);
    return [title("h2", part.entry), actions, ...attributeRows(part), ...wireRows(part)];
  }
  if (part) return [title("h2", part.entry), stateRows];
  if (!circuit.connections[index]) return [hint(word(isEditing() ? "editHint" : "selectHint"))];
  const [one, other, color = "green"] = circuit.connections[index];
  const heading = element("h2", {}, `${word("wire")} ${one} – ${other}`);
  if (!isEditing()) return [heading, smallButton(word("showWaveform"), () => emit("watch", one))];
  return [heading, field(word("color"), color, (text) => edit({ paint: index, color: text })), row(remove)];
}

/** It is left alone unless its content has changed, since the user may be typing in it. */
function draw() {
  const { part } = circuit.selection;
  const about = [circuit.selection, isEditing(), word("set"), circuit.connections, [...circuit.parts.keys()]];
  const now = JSON.stringify([...about, circuit.parts.get(part)?.entry.attrs, values.get("parts")?.[part]?.attributes]);
  if (now === shown) return;
  shown = now;
  const inputs = () => [...byId("inspector").querySelectorAll("input, select, button")];
  const nameOf = (input) => input.ariaLabel ?? input.textContent;
  const focused = inputs().includes(document.activeElement) && nameOf(document.activeElement);
  [cells, askedAt] = [new Map(), 0];
  stateRows.replaceChildren();
  byId("inspector").replaceChildren(...content());
  inputs().findLast((input) => nameOf(input) === focused)?.focus();
}

function showState({ id, state }) {
  if (id !== circuit.selection.part) return;
  for (const [name, value] of Object.entries(state)) {
    if (!cells.has(name)) {
      cells.set(name, element("span", { className: "value" }));
      const expect = smallButton(word("expect"), () => send({ do: "expect", part: id, state: name }), "recording");
      expect.ariaLabel = `${word("expect")} ${name}`;
      stateRows.append(row(element("span", {}, name), cells.get(name), expect));
    }
    setText(cells.get(name), (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 200));
  }
}

on("selected", draw);
on("drawn", draw);
on("inspected", showState);
askWith(() => {
  if (isEditing() || performance.now() < askedAt + ASK_EVERY_MS) return {};
  askedAt = performance.now();
  return { inspect: circuit.selection.part };
});

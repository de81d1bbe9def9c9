// Places the parts that a diagram gives no position: each beside the pin that it is wired to, clear of the others.
import { isBoard, isSupply } from "./pin_names.js";
import { GRID } from "./svg.js";
import { boundsOf, exitsOf, pinPosition } from "./wires.js";

const FROM_BOARD = 7 * GRID;
const BETWEEN_PARTS = 2 * GRID;
const ROOM_FOR_A_WIRE = 0.75 * GRID;
const SEARCH_STEP = 2 * GRID;

/** A connection's end, `part:pin`, as [part, pin]. */
export function splitEnd(end) {
  const colon = String(end).lastIndexOf(":");
  return [String(end).slice(0, colon), String(end).slice(colon + 1)];
}

/** Each wire in both directions, as {id, pin, otherId, otherPin, isSupply}. */
function linksOf(parts, connections) {
  return connections.flatMap((connection) => {
    const ends = [connection[0], connection[1]].map(splitEnd);
    const pins = ends.map(([id, name]) => parts.get(id)?.pin(name));
    if (!pins.every(Boolean)) return [];
    const supply = ends.some(([, name]) => isSupply(name));
    return [0, 1].map((end) => ({
      id: ends[end][0],
      pin: pins[end],
      otherId: ends[1 - end][0],
      otherPin: pins[1 - end],
      isSupply: supply,
    }));
  });
}

/** Moves a box to the nearest free place, sideways or on along `way`. */
function freePlace(box, way, taken) {
  const own = boundsOf(box);
  const isFree = (x, y) =>
    taken.every(
      (each) =>
        own.left + x >= each.right + each.gap ||
        own.right + x <= each.left - each.gap ||
        own.top + y >= each.bottom + each.gap ||
        own.bottom + y <= each.top - each.gap,
    );
  // The steps grow, so that a diagram of hundreds of parts is placed quickly too.
  for (let reach = 0; ; reach += 1 + Math.floor(reach / 20)) {
    for (let onward = 0; onward <= reach; onward += 1 + Math.floor(reach / 20)) {
      for (const aside of [reach - onward, onward - reach]) {
        const x = SEARCH_STEP * (way.x * onward + Math.abs(way.y) * aside);
        const y = SEARCH_STEP * (way.y * onward + Math.abs(way.x) * aside);
        if (isFree(x, y)) return { ...box, left: box.left + x, top: box.top + y };
      }
    }
  }
}

/**
 * Positions for the parts that have neither `left` nor `top`, as a Map from id to {left, top}.
 * `parts` is a Map from id to {entry, width, height, pin(name)}. `connections` are the diagram's.
 */
export function layOut(parts, connections) {
  const positions = new Map();
  const hasPosition = ({ entry }) => entry.left !== undefined || entry.top !== undefined;
  if ([...parts.values()].every(hasPosition)) return positions;
  const links = linksOf(parts, connections);
  const placed = new Map();
  const taken = [];
  const boxOf = (id, left, top) => {
    const { entry, width, height } = parts.get(id);
    return { left, top, width, height, rotate: Number(entry.rotate) || 0 };
  };
  const take = (id, box, way) => {
    const wires = links.filter((link) => link.id === id).length;
    const gap = isBoard(parts.get(id).entry.type)
      ? FROM_BOARD
      : Math.min(FROM_BOARD, BETWEEN_PARTS + wires * ROOM_FOR_A_WIRE);
    placed.set(id, { box, way, gap });
    taken.push({ ...boundsOf(box), gap: gap - 1 });
  };
  const place = (id, box, way) => {
    positions.set(id, { left: Number(box.left.toFixed(2)), top: Number(box.top.toFixed(2)) });
    take(id, box, way);
  };
  for (const [id, { entry }] of parts) {
    if (hasPosition({ entry })) take(id, boxOf(id, Number(entry.left) || 0, Number(entry.top) || 0));
  }
  const board = [...parts.keys()].find((id) => isBoard(parts.get(id).entry.type));
  if (board !== undefined && !placed.has(board)) place(board, boxOf(board, 0, 0));

  while (placed.size < parts.size) {
    const open = links.filter((link) => !placed.has(link.id) && placed.has(link.otherId));
    const signals = open.filter((link) => !link.isSupply);
    // A chain such as a resistor and its LED is finished first, so that it stays together.
    const link = signals.find((each) => each.otherId !== board) ?? signals[0] ?? open[0];
    if (!link) {
      const id = [...parts.keys()].find((each) => !placed.has(each));
      place(id, freePlace(boxOf(id, 0, 0), { x: 0, y: 1 }, taken));
      continue;
    }
    const other = placed.get(link.otherId);
    const [bounds, anchor] = [boundsOf(other.box), pinPosition(other.box, link.otherPin)];
    const [exit] = exitsOf(bounds, anchor);
    // Parts spread away from the board, so a pin that faces it does not draw its part there.
    const facesBack = other.way && exit.x * other.way.x + exit.y * other.way.y < 0;
    const way = facesBack ? other.way : exit;
    const box = boxOf(link.id, 0, 0);
    const [own, pin] = [boundsOf(box), pinPosition(box, link.pin)];
    // The part stands aside by as much as its wire needs to come out of it.
    const [ownExit] = exitsOf(own, pin);
    const [x, y] = ["x", "y"].map((axis) => anchor[axis] - pin[axis] - ownExit[axis] * (ownExit.distance + 1.5 * GRID));
    box.left = [bounds.left - other.gap - own.right, x, bounds.right + other.gap - own.left][way.x + 1];
    box.top = [bounds.top - other.gap - own.bottom, y, bounds.bottom + other.gap - own.top][way.y + 1];
    place(link.id, freePlace(box, way, taken), way);
  }
  return positions;
}

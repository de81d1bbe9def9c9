// The geometry of wires: where a pin of a turned part is, a saved route, and a way for a wire that has none.
import { GRID } from "./svg.js";

const CORNER_RADIUS = 4;
const LANES = 7;
// What a way costs, in pixels of length.
const BEND_COST = 25;
const COST_OVER_A_PART = 12;
const COST_ALONG_A_WIRE = 4;
const COST_OUT_OF_LANE = 12;
const MOST_OBSTACLES = 8;
const NARROWEST_BOARD = 6 * GRID;
/** The corners of the wires so far, by the list of boxes that they were drawn among. */
const drawnWires = new WeakMap();

/** Where a pin is in the diagram. `box` is {left, top, width, height, rotate}, of the unturned part. */
export function pinPosition(box, pin) {
  const angle = ((box.rotate ?? 0) * Math.PI) / 180;
  const [x, y] = [pin.x - box.width / 2, pin.y - box.height / 2];
  return {
    x: box.left + box.width / 2 + x * Math.cos(angle) - y * Math.sin(angle),
    y: box.top + box.height / 2 + x * Math.sin(angle) + y * Math.cos(angle),
  };
}

/** The upright rectangle around a turned part. */
export function boundsOf(box) {
  const corners = [0, box.width].flatMap((x) => [0, box.height].map((y) => pinPosition(box, { x, y })));
  const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
  return { left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) };
}

/** The ways out of a part from its pin, the best first. Each is {x, y}, of which one is 1 or -1, and the distance to that edge. */
export function exitsOf({ left, right, top, bottom }, { x, y }) {
  const ways = [
    { x: -1, y: 0, distance: x - left },
    { x: 1, y: 0, distance: right - x },
    { x: 0, y: -1, distance: y - top },
    { x: 0, y: 1, distance: bottom - y },
  ];
  // A board's headers run along its long sides, so a pin in a corner leaves by one of those.
  const [width, height] = [right - left, bottom - top];
  const lean = Math.min(width, height) < NARROWEST_BOARD ? 0 : width > height ? GRID : -GRID;
  const cost = (way) => (way.distance < 4 ? way.distance - 2 * GRID : way.distance + (way.x ? lean : 0));
  ways.sort((one, other) => cost(one) - cost(other));
  return ways.slice(0, 2).filter((way) => cost(way) <= cost(ways[0]) + GRID / 2);
}

function follow(start, moves) {
  const points = [start];
  for (const { axis, length } of moves) points.push({ ...points.at(-1), [axis]: points.at(-1)[axis] + length });
  return points;
}

function movesOf(steps) {
  const moves = steps.map((step) => ({
    axis: { h: "x", v: "y" }[String(step)[0]],
    length: Number(String(step).slice(1)),
  }));
  return moves.filter(({ axis, length }) => axis && Number.isFinite(length));
}

/** Moves before "*" start at the first pin. Those after it start at the second, and are taken last one first. */
function savedWay(from, to, route) {
  const star = route.includes("*") ? route.indexOf("*") : route.length;
  const moves = movesOf(route.slice(0, star));
  const [head, tail] = [follow(from, moves), follow(to, movesOf(route.slice(star + 1)).reverse()).reverse()];
  // The gap is closed at right angles to the last move. A last move of 0 names the direction to set off in.
  const last = moves.at(-1);
  const goesAcross = last ? (last.axis === "y") === (last.length !== 0) : true;
  const [one, other] = [head.at(-1), tail[0]];
  return [...head, goesAcross ? { x: other.x, y: one.y } : { x: one.x, y: other.y }, ...tail];
}

/** How far from parts a pin's wire keeps. It differs from its neighbours', so that they do not lie on each other. */
function laneOf({ x, y }) {
  const lane = Math.round((x + y) / GRID) % LANES;
  return GRID + (((lane + LANES) % LANES) * GRID) / 2;
}

/** The straight stretches of a way, each as the rectangle around it and its heading. */
function stretchesOf(points) {
  const stretches = [];
  for (let index = 1; index < points.length; index++) {
    const [one, other] = [points[index - 1], points[index]];
    const [across, down] = [other.x - one.x, other.y - one.y];
    const length = Math.abs(across) + Math.abs(down);
    if (length < 0.01) continue;
    const heading = Math.abs(across) > Math.abs(down) ? Math.sign(across) : 2 * Math.sign(down);
    const [left, top] = [Math.min(one.x, other.x), Math.min(one.y, other.y)];
    stretches.push({ left, top, right: left + Math.abs(across), bottom: top + Math.abs(down), length, heading });
  }
  return stretches;
}

/** How much of a stretch lies within `margin` of a rectangle. */
function overlapOf(stretch, { left, right, top, bottom }, margin) {
  const across = Math.min(stretch.right, right + margin) - Math.max(stretch.left, left - margin);
  const down = Math.min(stretch.bottom, bottom + margin) - Math.max(stretch.top, top - margin);
  return across >= 0 && down >= 0 ? across + down : 0;
}

/** It stops counting at `limit`. */
function costOf(points, obstacles, wires, limit) {
  const stretches = stretchesOf(points);
  let cost = 0;
  stretches.forEach(({ length, heading }, index) => {
    const before = stretches[index - 1]?.heading;
    cost += length + (heading === before ? 0 : heading === -before ? 20 * BEND_COST : BEND_COST);
  });
  for (const stretch of stretches) {
    if (cost >= limit) break;
    for (const each of obstacles) cost += COST_OVER_A_PART * overlapOf(stretch, each, 3);
    for (const each of wires) cost += COST_ALONG_A_WIRE * overlapOf(stretch, each, 3);
  }
  return cost;
}

/** The ways in which a pin's wire may begin, as {points, cost}: straight out, or out and round a corner of its part. */
function leadsOf(pin, box) {
  const bounds = boundsOf(box);
  const lane = laneOf(pin);
  return exitsOf(bounds, pin).flatMap(({ x, y, distance }) => {
    const [near, far] = [GRID / 2, lane].map((gap) => {
      const length = Math.max(0, distance) + gap;
      return { x: pin.x + x * length, y: pin.y + y * length };
    });
    const corners = x
      ? [
          { ...far, y: bounds.top - lane },
          { ...far, y: bounds.bottom + lane },
        ]
      : [
          { ...far, x: bounds.left - lane },
          { ...far, x: bounds.right + lane },
        ];
    return [
      { points: [far], cost: 0 },
      { points: [near], cost: COST_OUT_OF_LANE },
      ...corners.map((corner) => ({ points: [far, corner], cost: 0 })),
    ];
  });
}

/** The cheapest way that leaves both parts by their nearest edges, and takes one straight run between. */
function foundWay(from, to, boxes, earlier) {
  const holds = (each, { x, y }) => each.left < x && x < each.right && each.top < y && y < each.bottom;
  const distance = (each) => Math.hypot(each.left + each.right - from.x - to.x, each.top + each.bottom - from.y - to.y);
  const others = [...boxes.all].map(boundsOf).filter((each) => !holds(each, from) && !holds(each, to));
  others.sort((one, other) => distance(one) - distance(other));
  const obstacles = [boundsOf(boxes.from), boundsOf(boxes.to), ...others.slice(0, MOST_OBSTACLES)];
  // Wires that share a pin are one net, and may lie on each other.
  const isEnd = (point) => [from, to].some(({ x, y }) => x === point.x && y === point.y);
  const wires = earlier.filter((points) => !isEnd(points[0]) && !isEnd(points.at(-1))).flatMap(stretchesOf);
  const margin = (laneOf(from) + laneOf(to)) / 2;
  const xs = obstacles.flatMap((each) => [each.left - margin, each.right + margin]);
  const ys = obstacles.flatMap((each) => [each.top - margin, each.bottom + margin]);
  let best = { cost: Infinity, points: [from, to] };
  for (const start of leadsOf(from, boxes.from)) {
    for (const end of leadsOf(to, boxes.to)) {
      const [one, other] = [start.points.at(-1), end.points.at(-1)];
      const [head, tail] = [[from, ...start.points], [to, ...end.points].reverse()];
      if (stretchesOf([...head, ...tail]).reduce((sum, { length }) => sum + length, 0) >= best.cost) continue;
      const between = (axis) => [0, 1, 0.5, 0.35, 0.65].map((share) => one[axis] + share * (other[axis] - one[axis]));
      const middles = [
        ...[...between("x"), ...xs].map((x) => [
          { x, y: one.y },
          { x, y: other.y },
        ]),
        ...[...between("y"), ...ys].map((y) => [
          { x: one.x, y },
          { x: other.x, y },
        ]),
      ];
      for (const middle of middles) {
        const points = [...head, ...middle, ...tail];
        const cost = start.cost + end.cost + costOf(points, obstacles, wires, best.cost);
        if (cost < best.cost) best = { cost, points };
      }
    }
  }
  return best.points;
}

function isStraight(one, middle, other) {
  return ["x", "y"].some(
    (axis) => Math.abs(one[axis] - middle[axis]) < 0.01 && Math.abs(other[axis] - middle[axis]) < 0.01,
  );
}

/**
 * A wire's corners as [{x, y}], from one pin to the other. `route` is the connection's fourth item, and may be missing.
 * `boxes` is {from, to, all}: the boxes of the two parts and of all parts, for finding a way where no route is saved.
 * Calls with the same `all` list are one drawing of the circuit, in which such a way also keeps off earlier wires.
 */
export function wirePoints(from, to, route, boxes) {
  const steps = Array.isArray(route) ? route : [];
  const earlier = drawnWires.get(boxes?.all) ?? [];
  const points = steps.length || !boxes ? savedWay(from, to, steps) : foundWay(from, to, boxes, earlier);
  // A point on a straight line is no corner. Leaving it out also takes back a move that overshoots.
  const corners = [];
  for (const point of points) {
    while (corners.length > 1 && isStraight(corners.at(-2), corners.at(-1), point)) corners.pop();
    corners.push(point);
  }
  if (boxes) drawnWires.set(boxes.all, [...earlier, corners]);
  return corners;
}

/** The `d` of an SVG path through those corners, which it rounds. */
export function wirePath(points) {
  const toward = (corner, other) => {
    const share = Math.min(0.5, CORNER_RADIUS / (Math.hypot(other.x - corner.x, other.y - corner.y) || 1));
    return `${corner.x + (other.x - corner.x) * share} ${corner.y + (other.y - corner.y) * share}`;
  };
  const commands = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
    return `L${toward(point, before)}Q${point.x} ${point.y} ${toward(point, after)}`;
  });
  return commands.join("");
}

// The geometry of wires: where a pin of a turned part is, a saved route, and a way for a wire that has none.
import { GRID } from "./svg.js";

const CORNER_RADIUS = 4;
const LANES = 7;
// What a way costs, in pixels of length.
const BEND_COST = 25;
const COST_OVER_A_PART = 12;
const MOST_OBSTACLES = 12;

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

/** The way out of a part from its pin, as {x, y} of which one is 1 or -1, with the distance to that edge. */
export function exitOf({ left, right, top, bottom }, { x, y }) {
  // Headers run along a part's long sides, so a pin in a corner leaves by one of those.
  const lean = right - left > bottom - top ? GRID : -GRID;
  const ways = [
    { x: -1, y: 0, distance: x - left },
    { x: 1, y: 0, distance: right - x },
    { x: 0, y: -1, distance: y - top },
    { x: 0, y: 1, distance: bottom - y },
  ];
  const cost = (way) => (way.distance < 4 ? way.distance - 2 * GRID : way.distance + (way.x ? lean : 0));
  return ways.reduce((best, way) => (cost(way) < cost(best) ? way : best));
}

function follow(start, moves) {
  const points = [start];
  for (const { axis, length } of moves) points.push({ ...points.at(-1), [axis]: points.at(-1)[axis] + length });
  return points;
}

function movesOf(steps) {
  const moves = steps.map((step) => ({ axis: { h: "x", v: "y" }[String(step)[0]], length: Number(String(step).slice(1)) }));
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

function costOf(points, obstacles) {
  let cost = 0;
  let heading;
  for (let index = 1; index < points.length; index++) {
    const [one, other] = [points[index - 1], points[index]];
    const [left, right] = [Math.min(one.x, other.x), Math.max(one.x, other.x)];
    const [top, bottom] = [Math.min(one.y, other.y), Math.max(one.y, other.y)];
    if (right - left + bottom - top < 0.01) continue;
    const next = right - left > bottom - top ? Math.sign(other.x - one.x) : 2 * Math.sign(other.y - one.y);
    cost += right - left + bottom - top + (next === heading ? 0 : next === -heading ? 4 * BEND_COST : BEND_COST);
    heading = next;
    for (const each of obstacles) {
      const across = Math.min(right, each.right + 3) - Math.max(left, each.left - 3);
      const down = Math.min(bottom, each.bottom + 3) - Math.max(top, each.top - 3);
      if (across >= 0 && down >= 0) cost += COST_OVER_A_PART * (across + down);
    }
  }
  return cost;
}

/** The cheapest way that leaves both parts by their nearest edges and turns at most four times between. */
function foundWay(from, to, boxes) {
  const holds = (each, { x, y }) => each.left < x && x < each.right && each.top < y && y < each.bottom;
  const [start, end] = [[from, boxes.from], [to, boxes.to]].map(([pin, box]) => {
    const exit = exitOf(boundsOf(box), pin);
    const length = Math.max(0, exit.distance) + laneOf(pin);
    const near = Math.max(0, exit.distance) + GRID / 2;
    return [near, length].map((each) => ({ x: pin.x + exit.x * each, y: pin.y + exit.y * each }));
  });
  const distance = (each) => Math.hypot(each.left + each.right - from.x - to.x, each.top + each.bottom - from.y - to.y);
  const others = [...boxes.all].map(boundsOf).filter((each) => !holds(each, from) && !holds(each, to));
  const obstacles = [boundsOf(boxes.from), boundsOf(boxes.to), ...others.sort((a, b) => distance(a) - distance(b)).slice(0, MOST_OBSTACLES)];
  const margin = (laneOf(from) + laneOf(to)) / 2;
  const xs = [start[1].x, end[1].x, ...obstacles.flatMap((each) => [each.left - margin, each.right + margin])];
  const ys = [start[1].y, end[1].y, ...obstacles.flatMap((each) => [each.top - margin, each.bottom + margin])];
  const [one, other] = [start[1], end[1]];
  const middles = [
    [start[0], { x: start[0].x, y: end[0].y }, end[0]],
    [start[0], { x: end[0].x, y: start[0].y }, end[0]],
  ].filter(([first, corner, last]) => isStraight(from, first, corner) && isStraight(to, last, corner));
  middles.push(
    ...xs.map((x) => [one, { x, y: one.y }, { x, y: other.y }, other]),
    ...ys.map((y) => [one, { x: one.x, y }, { x: other.x, y }, other]),
  );
  const ways = middles.map((middle) => [from, ...middle, to]);
  const costs = ways.map((way) => costOf(way, obstacles));
  return ways[costs.indexOf(Math.min(...costs))] ?? [from, to];
}

function isStraight(one, middle, other) {
  return ["x", "y"].some((axis) => Math.abs(one[axis] - middle[axis]) < 0.01 && Math.abs(other[axis] - middle[axis]) < 0.01);
}

/**
 * A wire's corners as [{x, y}], from one pin to the other. `route` is the connection's fourth item, and may be missing.
 * `boxes` is {from, to, all}: the boxes of the two parts and of all parts, for finding a way where no route is saved.
 */
export function wirePoints(from, to, route, boxes) {
  const steps = Array.isArray(route) ? route : [];
  const points = steps.length || !boxes?.from || !boxes.to ? savedWay(from, to, steps) : foundWay(from, to, boxes);
  // A point on a straight line is no corner. Leaving it out also takes back a move that overshoots.
  const corners = [];
  for (const point of points) {
    while (corners.length > 1 && isStraight(corners.at(-2), corners.at(-1), point)) corners.pop();
    corners.push(point);
  }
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

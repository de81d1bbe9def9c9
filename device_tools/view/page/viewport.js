// Pans and zooms the circuit. It fits the stage until the user moves it.

import { circuit } from "./circuit.js";
import { byId } from "./dom.js";
import { pinPosition } from "./parts/index.js";
import { on } from "./server.js";

const MARGIN = { x: 28, top: 52, bottom: 24 };
const [LEAST_ZOOM, MOST_FITTED_ZOOM, MOST_ZOOM] = [0.1, 2, 8];
const ZOOM_STEP = 1.25;
const PAN_STEP = 40;
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const stage = byId("stage");
const view = { x: 0, y: 0, zoom: 1, isFitted: true };

function show(change) {
  Object.assign(view, change);
  byId("sheet").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.zoom})`;
}

/** The diagram's coordinates of a pointer event. */
export function diagramPoint({ clientX, clientY }) {
  const { left, top } = stage.getBoundingClientRect();
  return { x: (clientX - left - view.x) / view.zoom, y: (clientY - top - view.y) / view.zoom };
}

export function holdStill() {
  view.isFitted = false;
}

export function fit() {
  const corners = [...circuit.parts.values()].flatMap(({ box }) =>
    [0, box.width].flatMap((x) => [0, box.height].map((y) => pinPosition(box, { x, y }))),
  );
  if (!corners.length || !stage.clientWidth) return;
  const points = [...corners, ...circuit.corners];
  const [xs, ys] = [points.map((each) => each.x), points.map((each) => each.y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const width = stage.clientWidth - 2 * MARGIN.x;
  const height = stage.clientHeight - MARGIN.top - MARGIN.bottom - byId("notice").offsetHeight;
  const zoom = Math.max(LEAST_ZOOM, Math.min(MOST_FITTED_ZOOM, width / (right - left), height / (bottom - top)));
  const x = MARGIN.x + (width - (left + right) * zoom) / 2;
  show({ x, y: MARGIN.top + (height - (top + bottom) * zoom) / 2, zoom, isFitted: true });
}

function zoomBy(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const zoom = Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, view.zoom * factor));
  const ratio = zoom / view.zoom;
  show({ x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio, zoom, isFitted: false });
}

/** Calls `onMove` with each pointer event until the button is let go, and then `onEnd`. */
export function drag(onMove, onEnd = () => {}) {
  const dragging = new AbortController();
  addEventListener("pointermove", onMove, { signal: dragging.signal });
  for (const name of ["pointerup", "pointercancel"]) {
    addEventListener(name, (event) => (dragging.abort(), onEnd(event)), { signal: dragging.signal });
  }
}

stage.addEventListener("pointerdown", (start) => {
  if (start.target !== stage) return;
  const { x, y } = view;
  drag((now) => show({ x: x + now.clientX - start.clientX, y: y + now.clientY - start.clientY, isFitted: false }));
});
stage.addEventListener("wheel", (event) => {
  // In another program's frame, the plain wheel is left for scrolling that program.
  if (window.parent !== window && !event.ctrlKey) return;
  event.preventDefault();
  const { left, top } = stage.getBoundingClientRect();
  zoomBy(ZOOM_STEP ** (-event.deltaY / 100), event.clientX - left, event.clientY - top);
});
stage.addEventListener("keydown", ({ target, key }) => {
  const [x, y] = ARROWS[key] ?? [];
  if (target === stage && key in ARROWS) show({ x: view.x - x * PAN_STEP, y: view.y - y * PAN_STEP, isFitted: false });
});
byId("fit").onclick = fit;
byId("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
byId("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
const sizes = new ResizeObserver(() => view.isFitted && fit());
for (const each of [stage, byId("notice")]) sizes.observe(each);
on("drawn", () => view.isFitted && fit());

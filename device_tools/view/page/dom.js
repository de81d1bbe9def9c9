// Makes elements. Text is only ever set as text, so nothing from a board or a file can become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const row = (...children) => element("div", { className: "row" }, ...children);
export const hint = (text) => element("p", { className: "hint" }, text);
export const smallButton = (text, onclick, kind = "") => element("button", { className: `small ${kind}`, onclick }, text);

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Enter, unless it only confirms the characters of an input method. */
export function onEnter(input, action) {
  input.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && action());
}

export const isPressed = (button) => button.ariaPressed === "true";
export const themeColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Clears a canvas, and gives a pen that draws in CSS pixels. */
export function freshCanvas(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

// The panel in the IDE: the agent's live circuit, and what its calls gave, with their pictures.

import { connect, WindowMessenger } from "penpal";

import { setViewContext, showView } from "./view.js";

const MOST_SHOWN = 50;
const query = new URLSearchParams(location.search);
const [about, status, calls] = ["about", "status", "calls"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);
let words = { DESCRIPTION: "", READY: "", GONE: "" };

/** @param {{ lang?: string | null, theme?: string | null }} context */
async function setHostContext({ lang, theme }) {
  if (theme !== undefined) {
    document.documentElement.style.colorScheme = theme === "light" ? "light" : "dark";
    setViewContext({ theme: document.documentElement.style.colorScheme });
  }
  if (lang !== undefined) {
    setViewContext({ locale: lang ?? "en" });
    const name = /^zh.(hk|tw)/i.test(lang ?? "") ? "zh_hk" : /^zh/i.test(lang ?? "") ? "zh_cn" : "en";
    words = (await (await fetch(`/i18n/${name}.json`)).json()).AILY_LEX;
    about.textContent = words.DESCRIPTION;
  }
  return { ok: true };
}

/**
 * @param {string} tag
 * @param {object} properties
 */
function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** @param {{ tool: string, ok: boolean, text: string, images: { media_type: string, base64: string }[] }} call */
function showOutput({ tool, ok, text, images }) {
  const entry = element("article", { className: ok ? "" : "failed" });
  entry.append(
    element("b", { textContent: tool }),
    element("pre", { textContent: text }),
    ...images.map((image) => element("img", { src: `data:${image.media_type};base64,${image.base64}` })),
  );
  calls.prepend(entry);
  calls.children[MOST_SHOWN]?.remove();
  status.textContent = words.READY;
}

// The IDE's page has no origin that could be named, and nothing secret is sent to it.
const messenger = new WindowMessenger({ remoteWindow: window.parent, allowedOrigins: ["*"] });
const methods = { setHostContext, focusTool: () => ({ ok: true }), beforeClose: () => ({ canClose: true }) };
/** @type {Promise<any>} */
const ide = connect({ messenger, methods }).promise;

await setHostContext({ lang: query.get("lang"), theme: query.get("theme") });
const socket = new WebSocket(`ws://${location.host}/ws?token=${encodeURIComponent(query.get("token") ?? "")}`);
socket.onopen = () => socket.send(JSON.stringify({ id: "status", method: "status" }));
socket.onclose = () => {
  status.textContent = words.GONE;
  waiting.forEach((settle) => settle({ ok: false, error: words.GONE }));
};

/** @type {Map<number, (reply: any) => void>} */
const waiting = new Map();
let lastId = 0;

/** @param {object} [request] */
function askView(request) {
  return new Promise((resolve, reject) => {
    if (socket.readyState !== WebSocket.OPEN) return reject(new Error(words.GONE));
    waiting.set(++lastId, ({ ok, result, error }) => (ok ? resolve(result) : reject(new Error(error))));
    socket.send(JSON.stringify({ id: lastId, method: "view", params: { request } }));
  });
}

socket.onmessage = async ({ data }) => {
  const message = JSON.parse(data);
  waiting.get(message.id)?.(message);
  waiting.delete(message.id);
  if (message.event === "output") showOutput(message.data);
  if (message.result?.hasView || (message.data?.ok && message.data.tool === "sim_start")) {
    showView(askView).catch((error) => (status.textContent = error.message));
  }
  if (message.event === "progress") status.textContent = `${message.data.tool}: ${message.data.text}`;
  if (message.id !== "status") return;
  status.textContent = message.ok ? words.READY : message.error;
  if (message.ok) (await ide).childReady({ wsConnected: true, pid: message.result.pid });
  else (await ide).childError({ message: message.error });
};

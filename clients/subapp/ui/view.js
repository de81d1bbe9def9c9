// Frames the live view. That page is an MCP App, so this speaks the host's side of MCP Apps.

const frame = /** @type {HTMLIFrameElement} */ (document.getElementById("view"));
/** @type {{ theme?: string, locale?: string }} */
const hostContext = {};

/** @param {object} message */
function tell(message) {
  // A sandboxed frame has no origin that could be named.
  frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/** @param {{ theme?: string, locale?: string }} change */
export function setViewContext(change) {
  Object.assign(hostContext, change);
  tell({ method: "ui/notifications/host-context-changed", params: change });
}

/** @param {(request?: object) => Promise<any>} ask Calls `view` of `aily-lex serve`. */
export async function showView(ask) {
  if (frame.srcdoc) return;
  const { html } = await ask();
  window.onmessage = async ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    if (data.method === "ui/initialize") tell({ id: data.id, result: { hostContext } });
    if (data.method !== "tools/call") return;
    const { reply } = await ask(data.params.arguments.request).catch((error) => ({ reply: { error: error.message } }));
    tell({ id: data.id, result: { structuredContent: reply } });
  };
  Object.assign(frame, { srcdoc: html, hidden: false });
}

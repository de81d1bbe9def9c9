// Carries requests to the server: by HTTP, or as an MCP App's tool calls through the page that frames this one.

const TOOL = "view_request";
const FRAME_HEIGHT = 640;

/** Gives {send(request), pollMs}. `onContext` gets the {theme, locale} of a program that frames the page. */
export function openTransport(onContext) {
  const isServed = window.parent === window || new URLSearchParams(location.search).has("token");
  return isServed ? { send: post, pollMs: 20 } : openApp(onContext);
}

async function post(request) {
  const response = await fetch(location.href, { method: "POST", body: JSON.stringify(request) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function openApp(onContext) {
  const waiting = new Map();
  let lastId = 0;
  const tell = (message) => window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const ask = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      tell({ id: lastId, method, params });
    });

  addEventListener("message", ({ source, data }) => {
    if (source !== window.parent || data?.jsonrpc !== "2.0") return;
    if (data.method === "ui/notifications/host-context-changed") onContext(data.params);
    else if (data.method && "id" in data) tell({ id: data.id, result: {} });
    else if (data.error) waiting.get(data.id)?.reject(new Error(data.error.message));
    else waiting.get(data.id)?.resolve(data.result);
    if (!data.method) waiting.delete(data.id);
  });

  const greeting = { appInfo: { name: "aily-lex", version: "1" }, appCapabilities: {}, protocolVersion: "2026-01-26" };
  const ready = ask("ui/initialize", greeting).then(({ hostContext }) => {
    onContext(hostContext ?? {});
    tell({ method: "ui/notifications/initialized", params: {} });
    tell({ method: "ui/notifications/size-changed", params: { height: FRAME_HEIGHT } });
  });

  async function send(request) {
    await ready;
    const result = await ask("tools/call", { name: TOOL, arguments: { request } });
    return result.structuredContent ?? { error: result.content?.[0]?.text };
  }
  return { send, pollMs: 66 };
}

// The little of a browser that Blockly and block libraries need. Time and chance are virtual.
// Libraries share the global scope, so each host file keeps its names in a block or on `lexHost`.
"use strict";
globalThis.lexHost = { warnings: new Set(), errors: new Set() };
{
  const CLOCK_START_MS = Date.UTC(2025, 0, 1);
  // Libraries wait up to a few seconds for the editor. Some poll for a toolbox for ever.
  const SETTLING_MS = 5000;
  const SHORTEST_DELAY_MS = 4;

  const ignore = () => {};
  globalThis.window = globalThis.self = globalThis.parent = globalThis;
  globalThis.console = new Proxy({}, { get: () => ignore });
  for (const name of ["addEventListener", "removeEventListener", "postMessage", "alert"]) window[name] = ignore;
  globalThis.structuredClone = (value) => JSON.parse(JSON.stringify(value));

  // The IDE spells Chinese function names in pinyin. Any ASCII that keeps them apart compiles as well.
  const spelled = (character) => `u${character.codePointAt(0).toString(16)}`;
  globalThis.pinyinPro = { pinyin: (text) => text.replace(/[^\0-\x7f]/gu, spelled) };

  const timers = new Map();
  let lastTimer = 0;
  let nowMs = 0;
  let deadlineMs = 0;

  globalThis.setTimeout = (callback, delayMs, ...values) => {
    const dueMs = nowMs + Math.max(Number(delayMs) || 0, SHORTEST_DELAY_MS);
    timers.set(++lastTimer, { dueMs, run: () => callback(...values) });
    return lastTimer;
  };
  globalThis.setInterval = (callback, periodMs) => {
    const id = setTimeout(() => {
      timers.set(id, { dueMs: nowMs + Math.max(Number(periodMs) || 0, SHORTEST_DELAY_MS), run });
      callback();
    }, periodMs);
    const { run } = timers.get(id);
    return id;
  };
  globalThis.requestAnimationFrame = (callback) => setTimeout(callback);
  globalThis.clearTimeout = globalThis.clearInterval = (id) => void timers.delete(id);

  // As in a browser, a callback that fails does not stop the others.
  lexHost.inBackground = (work) => {
    try {
      work();
    } catch (error) {
      lexHost.warnings.add(`a library's background task failed: ${error}`);
    }
  };

  lexHost.startSettling = () => {
    deadlineMs = nowMs + SETTLING_MS;
  };

  // Runs the timers that are due next, and says whether there were any.
  lexHost.runTimers = () => {
    let nextMs = Infinity;
    for (const timer of timers.values()) nextMs = Math.min(nextMs, timer.dueMs);
    if (nextMs > deadlineMs) {
      timers.clear();
      return false;
    }
    nowMs = nextMs;
    for (const [id, timer] of [...timers]) {
      if (timer.dueMs <= nowMs && timers.delete(id)) lexHost.inBackground(timer.run);
    }
    return true;
  };

  // Libraries make names from these two. The same blocks must give the same code.
  lexHost.resetChance = () => {
    const MODULUS = 2 ** 31 - 1;
    const MULTIPLIER = 48271; // Park and Miller's
    let seed = 123456789;
    let readings = 0;
    Math.random = () => (seed = (seed * MULTIPLIER) % MODULUS) / MODULUS;
    Date.now = () => CLOCK_START_MS + readings++;
  };
  lexHost.resetChance();
}

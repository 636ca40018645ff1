// Getting data, from the server or from an export's files.
"use strict";

const POLL_MS = 1000;
const SECRET_CHARS = 32;
const server = { pageKey: null, path: location.pathname }; // an export has no key

/** Each data script calls this. */
function receive(data) {
  document.currentScript.received = data;
}

async function load(path) {
  const data = await (server.pageKey ? fetchData : runScript)(`data/${path}`).catch(() => null);
  if (!data) throw new Error(`data/${path} could not be loaded.`);
  server.pageKey ??= data.page_key;
  return data;
}

function runScript(src) {
  return new Promise((resolve) => {
    const script = h("script", { src });
    script.onload = script.onerror = () => {
      script.remove();
      resolve(script.received);
    };
    document.head.append(script);
  });
}

/** Read, and never run: by now another program may have the port, and must not get at the page's key. */
async function fetchData(url) {
  const text = await (await fetch(url)).text();
  return JSON.parse(text.slice("receive(".length, text.lastIndexOf(")")));
}

/** Follow a restarted server to its new secret address (see address.py), and say whether there is one. */
async function rejoin() {
  const bytes = (text) => new TextEncoder().encode(text);
  const { nonce } = await fetchData("/nonce.js");
  const key = await crypto.subtle.importKey("raw", bytes(server.pageKey), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
  ]);
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(nonce)));
  const hex = Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const path = `/${hex.slice(0, SECRET_CHARS)}/`;
  if (!(await fetch(path)).ok) return false;
  server.path = path;
  keepPath();
  return true;
}

/** The Back button can lead to an address from before a restart. */
function keepPath() {
  if (location.pathname !== server.path) history.replaceState(null, "", server.path + location.hash);
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Call `update` again and again while the page is in view. Slow answers are asked for less often, to spare the run. */
async function poll(update, wanted = () => true) {
  let took = 0;
  while (true) {
    await sleep(Math.max(POLL_MS, 10 * took));
    if (!wanted()) return;
    const began = performance.now();
    if (!document.hidden) await update();
    took = performance.now() - began;
  }
}

/** Data that is loaded only once it is wanted, and again as the results change. `changed` is told of each arrival. */
class Extras {
  entries = new Map(); // by path

  constructor(changed) {
    this.changed = changed;
  }

  /** {data, error} as they stand. Both are missing until the first answer. */
  get(path, results) {
    if (!this.entries.has(path)) this.entries.set(path, {});
    const entry = this.entries.get(path);
    entry.wanted = results;
    if (entry.results !== results && !entry.busy) this.fetch(path, entry);
    return entry;
  }

  async fetch(path, entry) {
    const began = performance.now();
    Object.assign(entry, { busy: true, results: entry.wanted, arrival: load(path) });
    await entry.arrival.then(
      (data) => Object.assign(entry, { data, error: null }),
      (error) => (entry.error = error.message),
    );
    this.changed();
    await sleep(entry.error ? 0 : 10 * (performance.now() - began)); // as in `poll`
    entry.busy = false;
    if (entry.results !== entry.wanted) this.changed();
  }

  /** Have those that failed loaded again when they are next wanted, and say whether there are any. */
  retry() {
    const failed = [...this.entries.values()].filter((entry) => entry.error && entry.results);
    for (const entry of failed) entry.results = null;
    return failed.length > 0;
  }

  arrived() {
    return Promise.allSettled([...this.entries.values()].map((entry) => entry.arrival));
  }
}

/** `log` is in the address so that a redone episode does not get the old one's cached pictures. */
const pictureUrl = (key, name, log = "") => `data/${key}/${name}${log && `?${log}`}`;

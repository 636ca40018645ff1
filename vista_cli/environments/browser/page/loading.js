// Loading takes real time and no game time: the clock waits for whatever the page has asked for.

const hold = clock.hold.bind(clock);
const holdUntil = clock.holdUntil.bind(clock);
const ownDocument = document;
const alive = () => Boolean(ownDocument.defaultView); // the browser finishes its own work, unless the frame closes

/** Call `then(object, result, values)` after each call of a method or write to a property, and return its answer. */
function after(owner, name, then) {
  patch(
    owner,
    name,
    (original) =>
      function (...values) {
        const result = original.apply(this, values);
        return then(this, result, values) ?? result;
      },
  );
}

// Promises settle in the order that they were made, whichever file arrives first.
let queue = Promise.resolve();
function inOrder(owner, promise, [source]) {
  promise.catch(() => {});
  const result = queue.then(() => promise);
  // Work that the page itself must feed may be waiting for game time.
  let fed = !(owner instanceof Response && !owner.url) && owner?.loading !== "lazy";
  if (source instanceof Promise) {
    fed = false;
    source.then(() => (fed = true)).catch(() => {});
  }
  queue = hold(result, { certain: () => fed && alive() });
  return result;
}
for (const [owner, names] of [
  [window, ["fetch", "createImageBitmap"]],
  [Response.prototype, ["arrayBuffer", "blob", "bytes", "json", "text"]],
  [Blob.prototype, ["arrayBuffer", "bytes", "text"]],
  [WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]],
  [BaseAudioContext.prototype, ["decodeAudioData"]],
  [HTMLImageElement.prototype, ["decode"]],
  [FontFace.prototype, ["load"]],
]) {
  for (const name of names) after(owner, name, inOrder);
}
after(ReadableStreamDefaultReader.prototype, "read", (reader, promise) => {
  if (reader.fetched) hold(promise, { certain: alive });
});
after(ReadableStream.prototype, "getReader", (stream, reader) => void (reader.fetched = stream.fetched));
const body = Object.getOwnPropertyDescriptor(Response.prototype, "body").get;
Object.defineProperty(Response.prototype, "body", {
  get() {
    // Only a download is waited for: the page's own streams may be fed by its timers.
    return body.call(this) && Object.assign(body.call(this), { fetched: Boolean(this.url) });
  },
});

after(XMLHttpRequest.prototype, "send", (request) => {
  if (request.readyState < request.DONE) holdUntil(request, "loadend");
});
for (const name of ["readAsArrayBuffer", "readAsDataURL", "readAsText"]) {
  after(FileReader.prototype, name, (reader) => holdUntil(reader, "loadend", { certain: alive }));
}
after(IDBFactory.prototype, "open", (_, request) => {
  holdUntil(request, "success error blocked", { certain: alive });
});
after(IDBDatabase.prototype, "transaction", (_, work) => holdUntil(work, "complete abort", { certain: alive }));

function image(element) {
  if (element.loading !== "lazy") holdUntil(element, "load error", { busy: () => !element.complete });
}
function media(element) {
  const open = () => [element.NETWORK_IDLE, element.NETWORK_LOADING].includes(element.networkState) && !element.error;
  const busy = () => element.preload === "auto" && open(); // a library may switch preloading off again at once
  const source = element.src || element.querySelector("source");
  if (source && element.preload === "auto") holdUntil(element, "canplaythrough error", { busy });
}
after(HTMLImageElement.prototype, "src", image);
after(HTMLImageElement.prototype, "srcset", image);
after(Element.prototype, "setAttribute", (element, _, [name]) => {
  if (element instanceof HTMLImageElement && (name === "src" || name === "srcset")) image(element);
});
after(HTMLMediaElement.prototype, "src", media);
after(HTMLMediaElement.prototype, "load", media);
window.Audio = new Proxy(Audio, {
  construct(target, values, kind) {
    const element = Reflect.construct(target, values, kind);
    media(element);
    return element;
  },
});

// No script can wrap `import()`, but the server's policy has the browser report each request for a script.
let reported = false;
const reports = new ReportingObserver(() => (reported = true), { types: ["csp-violation"] });
reports.observe();
// A report is there at once, but a second one from the same line for the same address comes only as an event.
addEventListener("securitypolicyviolation", () => (reported = true), true);
clock.hooks.importing.push(() => {
  const began = reports.takeRecords().length > 0 || reported;
  reported = false;
  return began;
});

const LOADED =
  "script[src]:not([nomodule]):is(:not([type]), [type=module], [type$=javascript]), " +
  "link[rel=stylesheet][href], iframe[src]:not([src=''], [src^='about:'], [src^='javascript:'])";
const startedScripts = new WeakSet(); // one that is moved does not load again
function added(records) {
  for (const node of records.flatMap((record) => [...record.addedNodes])) {
    if (!node.isConnected || !node.querySelectorAll) continue;
    for (const element of [node, ...node.querySelectorAll("script, link, iframe, img")]) {
      if (element.localName === "img" && !element.complete) image(element);
      if (!element.matches(LOADED) || startedScripts.has(element)) continue;
      if (element.localName === "script") startedScripts.add(element);
      holdUntil(element, "load error", { busy: () => element.isConnected });
    }
  }
}
// What is added before the page has loaded delays that event anyway.
function watch() {
  for (const script of document.querySelectorAll("script[src]")) startedScripts.add(script);
  new MutationObserver(added).observe(document, { childList: true, subtree: true });
}
if (location.href !== "about:blank") {
  const loaded = new Promise((resolve) => {
    document.addEventListener("readystatechange", () => document.readyState === "complete" && resolve(watch()));
  });
  hold(
    loaded.then(() => clock.rendered()),
    { certain: () => document.readyState === "complete" && alive() },
  );
}
clock.hooks.animate.push(() => {
  if (document.fonts?.status === "loading") hold(document.fonts.ready);
});
if (window.frameElement) {
  window.navigation?.addEventListener("navigate", (event) => {
    if (!event.destination.sameDocument) holdUntil(frameElement, "load");
  });
}

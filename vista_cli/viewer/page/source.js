// Getting data, from the server or from an export's files.
"use strict";

const POLL_MS = 1000;

/** Each data script calls this. */
function receive(data) {
  document.currentScript.received = data;
}

function load(path) {
  return new Promise((resolve, reject) => {
    const script = h("script", { src: `data/${path}` });
    script.onload = script.onerror = () => {
      script.remove();
      if (script.received) resolve(script.received);
      else reject(new Error(`data/${path} could not be loaded.`));
    };
    document.head.append(script);
  });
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

/** `log` is in the address so that a redone episode does not get the old one's cached pictures. */
const pictureUrl = (key, name, log = "") => `data/${key}/${name}${log && `?${log}`}`;

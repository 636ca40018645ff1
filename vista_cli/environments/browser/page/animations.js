// The runner stops the document's timeline, and each frame moves every CSS and Web animation by hand.

const EVENTS = ["animationstart", "animationiteration", "animationend", "transitionstart", "transitionend"];
const roots = [];
let stages = new Map();
let listening = false;

const { addEventListener } = EventTarget.prototype;
EventTarget.prototype.addEventListener = function (type, ...rest) {
  listening ||= /^(webkit)?(animation|transition)/i.test(type) || this instanceof Animation;
  return addEventListener.call(this ?? window, type, ...rest);
};
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  roots.push(new WeakRef(root));
  return root;
};

function heard(animation) {
  const handles = (node) => node && (EVENTS.some((type) => node[`on${type}`]) || handles(node.parentNode));
  return listening || animation.onfinish || handles(animation.effect?.target) || handles(window);
}

function stage(animation) {
  const { currentIteration, localTime, delay } = animation.effect.getComputedTiming();
  return `${animation.playState === "finished"} ${localTime >= delay} ${currentIteration}`;
}

// Returns whether the page awaits an event. Those come only with a real frame, which is slow to wait for.
clock.hooks.animate.push((ms) => {
  const animations = [document, ...roots.map((root) => root.deref())].flatMap((root) => root?.getAnimations() ?? []);
  for (const animation of animations) {
    if (animation.playState === "running" && animation.timeline instanceof DocumentTimeline) {
      animation.currentTime += ms * animation.playbackRate;
    }
  }
  if (!ms) return false;
  const before = stages;
  stages = new Map(animations.map((animation) => [animation, stage(animation)]));
  return [...stages, ...before].some(([one]) => before.get(one) !== stages.get(one) && heard(one));
});

// A caret blinks by the wall clock.
const sheet = new CSSStyleSheet();
sheet.replaceSync("* { caret-color: transparent !important }");
document.adoptedStyleSheets = [sheet];

// Tells when the page is at rest, and scrolls it.

const LONGEST_TIMER = 3000; // ms; a later one is for the visitor, not for loading
const LONGEST_CHAIN = 4; // timers that each set the next; more is a loop
const LONGEST_LOOK = 300; // ms
const STEPS = 10; // of one scroll to the end

// A page may replace any of these.
const NativePromise = Promise;
const now = performance.now.bind(performance);
const [later, cancel, atFrame, whenIdle] = [setTimeout, clearTimeout, requestAnimationFrame, requestIdleCallback].map(
  (native) => native.bind(window),
);
const replaceState = history.replaceState.bind(history);

const timers = new Set();
let chain = 0;
window.setTimeout = function (callback, delay, ...rest) {
  if (typeof callback !== "function") return later(callback, delay);
  const place = chain + 1;
  const id = later(() => {
    timers.delete(id);
    chain = place;
    try {
      callback.apply(window, rest);
    } finally {
      chain = 0;
    }
  }, delay);
  if (place <= LONGEST_CHAIN && !(delay > LONGEST_TIMER)) timers.add(id);
  return id;
};
window.clearTimeout = window.clearInterval = (id) => {
  timers.delete(id);
  cancel(id);
};

let changes = 0;
let rewritten = null; // while the page is being scrolled, the elements whose content was taken out or replaced
const observer = new MutationObserver((records) => {
  changes++;
  for (const { type, target, removedNodes } of rewritten ? records : []) {
    if (type === "characterData") rewritten.add(target.parentElement);
    else if (removedNodes.length) rewritten.add(target);
  }
});
const observe = (root) => observer.observe(root, { childList: true, characterData: true, subtree: true });
observe(document);
const roots = [document];
const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  observe(root);
  roots.push(root);
  return root;
};

const pause = (ms) => new NativePromise((done) => later(done, ms));
// Observers of the viewport are told after a frame is drawn.
const frame = () =>
  new NativePromise((done) => {
    atFrame(() => later(done));
    later(done, 1000);
  });
const idle = () => new NativePromise((done) => whenIdle(done, { timeout: 1000 }));

async function look(selector) {
  const until = now() + LONGEST_LOOK;
  let quiet = false;
  while (!quiet && now() < until) {
    const before = changes;
    await (timers.size ? pause(25) : frame());
    await idle();
    quiet = changes === before && !timers.size;
  }
  const found = !selector || roots.some((root) => root.querySelector(selector));
  return { quiet, found, loaded: document.readyState === "complete" };
}

// The document, and any pane that fills much of the window and scrolls by itself.
function panes() {
  const found = new Set([document.scrollingElement]);
  for (const share of [0.5, 0.75]) {
    let element = document.elementFromPoint(innerWidth * share, innerHeight / 2);
    while (element?.shadowRoot) {
      const inner = element.shadowRoot.elementFromPoint(innerWidth * share, innerHeight / 2);
      if (!inner || inner === element) break;
      element = inner;
    }
    for (; element; element = element.assignedSlot ?? element.parentElement ?? element.getRootNode().host) {
      if (/auto|scroll/.test(getComputedStyle(element).overflowY)) found.add(element);
    }
  }
  return [...found].filter(Boolean);
}

async function scroll() {
  let moved = false;
  for (const pane of panes()) {
    const end = pane.scrollHeight - pane.clientHeight;
    const step = Math.max(pane.clientHeight, (end - pane.scrollTop) / STEPS);
    for (let n = 0; n <= STEPS && pane.scrollTop < end - 1; n++) {
      const before = pane.scrollTop;
      rewritten ??= new Set();
      pane.scrollTo({ top: before + step, behavior: "instant" });
      if (pane.scrollTop <= before) break;
      moved = true;
      await frame();
    }
  }
  return moved;
}

const isAtTheEnd = () => panes().every((pane) => pane.scrollTop >= pane.scrollHeight - pane.clientHeight - 1);

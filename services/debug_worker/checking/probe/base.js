/* The files of this folder are joined into one function, which runs before a page's own scripts.
   A page may declare a global of any name, so those that the probe needs are kept here first. */

const {
  Array,
  DOMException,
  Date: RealDate,
  Error,
  Event,
  FocusEvent,
  Image,
  InputEvent,
  JSON,
  KeyboardEvent,
  Map,
  Math,
  MessageChannel,
  MouseEvent,
  MutationObserver,
  Number,
  Object,
  PointerEvent,
  Promise,
  Proxy,
  Reflect,
  Set,
  String,
  TextEncoder,
  Touch,
  TouchEvent,
  URL,
  Uint32Array,
  WeakMap,
  WeakSet,
  console,
  navigation,
  performance,
  scheduler,
  __tell: binding,
} = window;
const bound = (name) => window[name].bind(window);
const [styleOf, scrollWindow] = ["getComputedStyle", "scrollTo"].map(bound);
const [realTimeout, realFrame] = ["setTimeout", "requestAnimationFrame"].map(bound);
const realNow = performance.now.bind(performance);
const { addEventListener: nativeListen } = EventTarget.prototype;
const { stringify: nativeStringify } = JSON;
delete window.__tell;
// Who this is, in a frame where the page is played by several visitors.
const guest = window.frameElement?.guest;

// Text that is cut to a length may end in half an emoji, which could not be stored or printed.
const stringify = (value) =>
  nativeStringify(value, (_, each) => (typeof each === "string" ? each.toWellFormed() : each));
// During a trial, only signs of life are passed on.
const reporting = { quiet: false };
const tell = (kind, facts) =>
  (!reporting.quiet || kind === "beat") && binding(stringify({ kind, ...facts }));
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
// A form's field called "matches" would hide the form's own method.
const { matches: nativeMatches } = Element.prototype;
const is = (node, selector) => node?.nodeType === 1 && nativeMatches.call(node, selector);
const listen = (target, type, listener) => nativeListen.call(target, type, listener, true);
const sleep = (ms) => new Promise((wake) => realTimeout(wake, ms));
const oneLine = (text) => String(text).trim().replace(/\s+/g, " ");

/* Replace a method. `around` gets the original, the receiver and the arguments. */
function wrap(owner, name, around) {
  if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply: around });
}

function spy(owner, name, watcher) {
  wrap(owner, name, (original, self, args) => {
    watcher(self, ...args);
    return Reflect.apply(original, self, args);
  });
}

function spyOnProperty(owner, name, access, watcher) {
  const descriptor = Object.getOwnPropertyDescriptor(owner, name);
  spy(descriptor, access, watcher);
  Object.defineProperty(owner, name, descriptor);
}

/* Mulberry32. */
function seeded(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let bits = Math.imul(seed ^ (seed >>> 15), seed | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}

let nextRandom = seeded(1970 + (guest?.seed ?? 0));
const reseed = (seed) => (nextRandom = seeded(seed));
const pageRandom = () => nextRandom();
Math.random = pageRandom;
wrap(Crypto.prototype, "getRandomValues", (original, self, args) => {
  const array = Reflect.apply(original, self, args);
  const bytes = new window.Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  bytes.forEach((_, index) => (bytes[index] = pageRandom() * 256));
  return array;
});

function* upFrom(element) {
  for (let node = element; node; node = node.parentElement ?? node.parentNode?.host) yield node;
}

function everyElement(root = document.body) {
  const inside = root ? all("*", root).slice(0, 4000) : [];
  return inside.flatMap((element) =>
    element.shadowRoot ? [element, ...everyElement(element.shadowRoot)] : element,
  );
}

function isShown(element) {
  if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  const box = element.getBoundingClientRect();
  return box.width > 1 && box.height > 1;
}

/* The home link and the night sky, which every page has. An adopted site's sky has its own names. */
const SKIES = "#stars, #starfield, #stars-container, .stars, .starfield, .stars-container, .star";
const ofTheHouse = (element) =>
  element.closest(".home-link, #kit-sky") ||
  (element.closest(SKIES) &&
    !element.textContent.trim() &&
    document.querySelector("script[src$='stars.js']"));

const withNested = (rule) => [rule, ...[...(rule.cssRules ?? [])].flatMap(withNested)];
// A theme has a thousand rules, which take long to list.
const listedRules = new WeakMap();

function cssRules() {
  return [...document.styleSheets].flatMap((sheet) => {
    try {
      const { length } = sheet.cssRules;
      if (listedRules.get(sheet)?.length !== length)
        listedRules.set(sheet, { length, rules: withNested(sheet) });
      return listedRules.get(sheet).rules;
    } catch {
      // Another host's stylesheet cannot be read.
      return [];
    }
  });
}

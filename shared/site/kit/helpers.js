/* Calling a helper again replaces its callback: wiring inside a restart never doubles anything. */

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const call = (callback, ...args) => typeof callback === "function" && callback(...args);
const calm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
const unlockSound = () => window.Sound?.unlock?.();

const wired = new Set();
function once(name, wire) {
  if (wired.has(name)) return;
  wired.add(name);
  wire();
}

function variable(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--kit-${name}`).trim();
}

function text(id, value) {
  const element = document.getElementById(String(id).replace(/^#/, ""));
  if (element && element.textContent !== String(value)) element.textContent = value;
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

const pageWords = () => WORDS[document.documentElement.lang.toLowerCase().split("-")[0]] ?? WORDS.en;
const say = (key, values = {}) => pageWords()[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const bytesIn = (json) => new TextEncoder().encode(json).length;
const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("-");

/* A fault in one of the page's callbacks is reported as the page's, and the kit goes on. */
function guarded(callback, ...args) {
  try {
    return typeof callback === "function" ? callback(...args) : undefined;
  } catch (error) {
    reportError(error);
  }
}

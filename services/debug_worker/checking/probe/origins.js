/* Which press or key the page is answering, and which listeners it added in answer to what.
   What looks wrong here is only a suspect, for `trials.js` to prove. */

const AT_LOAD = { role: "load", at: -Infinity };
// The events of one tap, by the kind of listener that is meant to be enough.
const FAMILIES = {
  touch: ["touchstart", "touchend"],
  click: ["click"],
  mouse: ["mousedown", "mouseup"],
  pointer: ["pointerdown", "pointerup"],
};
const KEY_EVENTS = ["keydown", "keyup", "keypress"];
const MAX_SUSPECTS_OF_A_KIND = 3;

let latestInput = AT_LOAD;

hands.beforeInput.push(({ target, name }) => {
  const element = target?.closest(CONTROLS);
  const label = element ? labelOf(element) : "";
  const starts =
    element?.closest(".kit-overlay") ||
    (label.length < 25 && (STARTS.test(label) || RESTARTS.test(label)));
  const role = starts ? "start" : element ? "control" : "play";
  const hasty = clock.now - latestInput.at < 150;
  latestInput = { element, label, name, role, hasty, at: clock.now };
});

/* Null if the page is acting by itself. */
const currentInput = () =>
  latestInput === AT_LOAD || press.on || clock.now - hands.sentAt < 1 ? latestInput : null;
const calledFrom = (error) => framesOf(error)[0]?.[0] ?? "";
const isOwnCall = (error) => !/^$|\/(page-kit|page-sound|stars)\.js/.test(calledFrom(error));
const described = ({ label, name }) =>
  label ? `“${label}”` : name ? `the ${name === " " ? "Space" : name} key` : "a tap";

const sources = new WeakMap();
/* Closures of one function have the same source. Bound functions differ only by name. */
function codeOf(callback) {
  if (!sources.has(callback)) sources.set(callback, `${callback.name} ${callback}`);
  return sources.get(callback);
}

const proposed = new Map();
function proposeTrial(name, identity, facts) {
  if (!proposed.has(name)) proposed.set(name, new Set());
  const known = proposed.get(name);
  if (guest || known.has(identity) || known.size >= MAX_SUSPECTS_OF_A_KIND) return;
  known.add(identity);
  tell("trial", { trial: name, ...facts });
}

// Listeners

const added = new WeakMap();
const { removeEventListener: nativeUnlisten } = EventTarget.prototype;

spy(EventTarget.prototype, "addEventListener", (self, type, listener, options) => {
  if (typeof listener !== "function" || options?.once || options?.signal) return;
  if (!PRESSES.includes(type) && !KEY_EVENTS.includes(type)) return;
  const target = self ?? window;
  if (!added.has(target)) added.set(target, []);
  const others = added.get(target);
  if (others.length > 100 || others.some((it) => it.type === type && it.listener === listener))
    return;
  const entry = { target, type, listener, options, input: currentInput(), error: new Error() };
  const twin = others.findLast(
    (it) => it.type === type && it.input !== entry.input && codeOf(it.listener) === codeOf(listener),
  );
  others.push(entry);
  if (twin && entry.input && (entry.input.role === "start" || entry.input.name))
    addedAgain(twin, entry);
});

spy(EventTarget.prototype, "removeEventListener", (self, type, listener) => {
  const others = added.get(self ?? window) ?? [];
  const at = others.findIndex((it) => it.type === type && it.listener === listener);
  if (at >= 0) others.splice(at, 1);
});

function addedAgain(twin, { target, type, input, error }) {
  trial.doubled.set(target, type);
  if (trial.replacesListeners) nativeUnlisten.call(target, type, twin.listener, twin.options);
  proposeTrial("listeners", "any", {
    label: described(input),
    place: input.element ? placeOf(input.element) : "",
    key: input.name ?? "",
    types: [type],
    frames: framesOf(error),
  });
}

/* The listeners that an event of these types reaches from there. */
const listenersFor = (element, types) =>
  chainOf(element).flatMap((node) => [
    ...(added.get(node) ?? []).filter(({ type }) => types.includes(type)),
    ...types.filter((type) => node[`on${type}`]).map((type) => ({ listener: node[`on${type}`] })),
  ]);
const isOwn = (entry) => (entry.own ??= !entry.error || isOwnCall(entry.error));

hands.afterTap.push((target, place, { x, y }) => {
  if (hands.mouse) return;
  const heard = Object.entries(FAMILIES)
    .map(([name, types]) => [name, listenersFor(target, types.filter((it) => press.sent.includes(it)))])
    .filter(([, entries]) => entries.length);
  const entries = heard.flatMap(([, each]) => each);
  if (heard.length < 2 || !entries.some(isOwn)) return;
  const { left, top, width, height } = place.box;
  proposeTrial("tap", entries.map(({ listener }) => codeOf(listener)).join(), {
    label: latestInput.label || `<${target.localName}>`,
    place: place.name,
    starts: latestInput.role === "start",
    spot: [(x - left) / (width || 1), (y - top) / (height || 1)],
    types: heard.map(([name]) => name),
    frames: framesOf(entries.find((entry) => entry.error && isOwn(entry))?.error),
  });
});

/* A tap on a label is two clicks to whatever holds both it and its box. */
hands.afterTap.push((target) => {
  if (hands.mouse || !is(target, "input[type=checkbox]") || !target.labels[0]) return;
  const entry = listenersFor(target.parentElement, ["click"]).find(isOwn);
  if (entry)
    proposeTrial("label", "any", { label: latestInput.label, place: placeOf(target), frames: framesOf(entry.error) });
});

/* A Start button that keeps the focus is pressed again by Space or Enter. */
clock.afterSlice.push(() => {
  const { element, role, at } = latestInput;
  if (role !== "start" || clock.now - at < 350 || document.activeElement !== element) return;
  if (!isButton(element) || !element.checkVisibility({ visibilityProperty: true })) return;
  const entry = listenersFor(element, KEY_EVENTS).find(isOwn);
  if (!entry) return;
  const code = scriptText() + listenersFor(element, KEY_EVENTS).map((it) => it.listener);
  proposeTrial("focus", placeOf(element), {
    label: latestInput.label,
    place: placeOf(element),
    types: /\bEnter\b|== ?13\b/.test(code) ? [" ", "Enter"] : [" "],
    frames: framesOf(entry.error),
  });
});

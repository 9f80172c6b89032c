/* Who listens to what, and so whether a control is wired to anything. */

const PRESSES = [
  "click",
  "dblclick",
  "contextmenu",
  "pointerdown",
  "pointerup",
  "mousedown",
  "mouseup",
  "touchstart",
  "touchend",
  "dragstart",
];
// For each target, the types of event that it hears, with the listeners' source.
const listeners = new WeakMap();

/* A function with nothing in it but comments, a line for the console, or a name that is not called. */
function doesNothing(listener) {
  const source = String(listener).replace(/\/\*[^]*?\*\/|^\s*\/\/.*$|(?<=[{;])\s*\/\/.*$/gm, "");
  return /^(async\s*)?(function[^(]*\([^)]*\)|(\([^)]*\)|\w+)\s*=>)\s*\{?\s*((console\.\w+\([^()]*\)|[a-z_]\w*);?)?\s*\}?$/.test(
    source,
  );
}

spy(EventTarget.prototype, "addEventListener", (self, type, listener) => {
  const target = self ?? window;
  if (!listener || doesNothing(listener)) return;
  // The sound helper listens to every tap, which would make any button look wired.
  if (target === window && /page-sound\.js/.test(framesOf(new Error())[0]?.[0])) return;
  if (!listeners.has(target)) listeners.set(target, new Map());
  listeners
    .get(target)
    .set(type, `${listeners.get(target).get(type) ?? ""}\n${listener}`.slice(-5000));
});

function hears(node, types) {
  return types.some(
    (type) =>
      listeners.get(node)?.has(type) || (node[`on${type}`] && !doesNothing(node[`on${type}`])),
  );
}

const chainOf = (element) => [...upFrom(element), document, window];
const isHeard = (element, types) => chainOf(element).some((node) => hears(node, types));

/* The events of one press, and whether a listener further up took an interest in its target. */
const press = { on: null, sent: [], looked: false, asked: 0, accepted: 0, changed: false };

for (const name of ["closest", "matches"]) {
  wrap(Element.prototype, name, (original, element, args) => {
    const answer = Reflect.apply(original, element, args);
    if (element === press.on) {
      press.asked += 1;
      press.accepted += Boolean(answer);
    }
    return answer;
  });
}
for (const name of ["target", "srcElement"])
  spyOnProperty(Event.prototype, name, "get", () => (press.looked ||= Boolean(press.on)));
spy(Event.prototype, "composedPath", () => (press.looked ||= Boolean(press.on)));

function actsByItself(element) {
  const form = element.type === "button" ? null : element.form;
  if (
    form &&
    (element.type === "reset" ||
      form.hasAttribute("action") ||
      form.method === "dialog" ||
      element.formMethod)
  )
    return true;
  if (form && isHeard(form, ["submit"])) return true;
  if (
    element.closest("a[href], label, select, summary, [popovertarget], [commandfor], [interestfor]")
  )
    return true;
  // The tab that is open already.
  if (is(element, ".active, .current, .selected, [aria-current], [aria-selected=true]"))
    return true;
  // A menu or a tooltip that CSS opens.
  return cssRules().some(
    ({ selectorText = "", style }) =>
      style &&
      /:(focus|active|hover)/.test(selectorText) &&
      /display|visibility|opacity|height|content/.test(style.cssText) &&
      selectorText.split(",").some((selector) => {
        const [, subject] =
          /([^\s>+~(]+):(?:focus[\w-]*|active|hover)[\s>+~)]/.exec(selector.trim()) ?? [];
        const opener =
          subject && window.CSS.supports(`selector(${subject})`) && element.closest(subject);
        return opener && (opener === element || all("button", opener).filter(isShown).length === 1);
      }),
  );
}

const scriptText = () =>
  all("script")
    .map((script) => script.textContent)
    .join("\n");
const sourceOf = (nodes) =>
  nodes
    .flatMap((node) =>
      press.sent.map(
        (type) => `${listeners.get(node)?.get(type) ?? ""} ${node[`on${type}`] ?? ""}`,
      ),
    )
    .join("\n");

/* A listener for a whole row of buttons has a case for each of the others, and none for this one. */
function lacksItsCase(element, above) {
  if (/\?[^.?]|\belse\b(?!\s*if)|\bdefault\b/.test(sourceOf(above))) return false;
  const source = scriptText();
  const isNamed = (value) =>
    ["'", '"', "`"].some((quote) => source.includes(quote + value + quote)) ||
    source.includes(`${value}:`) ||
    source.includes(`${value}(`);
  return [...element.attributes].some(({ name, value }) => {
    if (!/^(id|data-[\w-]+)$/.test(name) || !/^[a-z][\w-]+$/i.test(value) || isNamed(value))
      return false;
    const others = all(`button[${name}]`, element.parentElement).filter(
      (other) => other !== element,
    );
    return others.length > 1 && others.every((other) => isNamed(other.getAttribute(name)));
  });
}

/* Listeners for the whole page that only ask whether the tap was on something else, as one that
   closes a dialog does. */
function onlyRuleOut(element, above) {
  const source = sourceOf(above);
  const uses = source.match(/\btarget\b/g) ?? [];
  const comparisons =
    source.match(
      /\btarget\s*[!=]==?|[!=]==?\s*\w+\.target\b(?!\.)|\btarget\.tagName\s*!=|contains\(\w+\.target\)/g,
    ) ?? [];
  const isKnown = [element.id, ...element.classList].some(
    (name) => name.length > 2 && scriptText().includes(name),
  );
  return (
    above.every((node) => [window, document, document.body].includes(node)) &&
    uses.length > 0 &&
    uses.length === comparisons.length &&
    !isKnown
  );
}

/* After a press that showed no effect: whether anything can have come of it at all. */
function mayBeWired(element) {
  // A cancelled touch never becomes a click, so only the events that were sent count.
  const types = [
    ...press.sent,
    "dblclick",
    "contextmenu",
    "dragstart",
    "mouseenter",
    "mouseover",
    "pointerenter",
    "pointerover",
  ];
  if ([element, ...all("*", element)].some((node) => hears(node, types)) || actsByItself(element))
    return true;
  const above = chainOf(element).filter((node) => hears(node, [...press.sent, "dblclick"]));
  if (!above.length) return false;
  if (press.asked) return press.accepted > 0 && !lacksItsCase(element, above);
  if (press.looked) return !lacksItsCase(element, above) && !onlyRuleOut(element, above);
  if (hears(element, ["click"])) return false;
  // "Tap anywhere" is meant for a button too, but cannot tell several apart.
  return all("button", above[0] === window ? document : above[0]).filter(isShown).length <= 1;
}

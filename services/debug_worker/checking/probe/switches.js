/* Showing and hiding that has no effect: the script and the styles disagree. */

const SHOWING = /(^|[ ;])(display|opacity|visibility|max-height|height|grid-template-rows):/;
const HIDING_CLASSES = ["hidden", "hide", "is-hidden", "d-none", "invisible"];

// For each element, the script's latest change to its class, style or `hidden`.
const switches = new Map();
new MutationObserver((records) => {
  for (const { target, attributeName, oldValue } of records.slice(-200)) {
    const [old, now] = [oldValue ?? "", target.getAttribute(attributeName)];
    if (switches.size > 300 && !switches.has(target)) continue;
    if (attributeName === "class") {
      const added = [...target.classList].filter((name) => !old.split(/\s+/).includes(name));
      if (added.length || now === old) switches.set(target, { added, inVain: now === old });
    } else if (attributeName === "hidden") switches.set(target, { unhidden: now === null });
    else if (target.style.display && !old.includes(`display: ${target.style.display}`))
      switches.set(target, { displayed: target.style.display !== "none" });
  }
}).observe(document, {
  subtree: true,
  attributeFilter: ["class", "style", "hidden"],
  attributeOldValue: true,
});

const styledClasses = (rules) =>
  new Set(rules.flatMap(({ selectorText }) => classesIn(selectorText)));
const neverAppeared = (element) =>
  !isShown(element) &&
  !inspection.appeared.has(element) &&
  WORDS.test(element.textContent) &&
  !element.getAnimations().length;

/* Classes that the element lacks, each with something hidden that it would show. */
function* awaitedClasses(element, rules) {
  for (const { selectorText, style } of rules) {
    if (!SHOWING.test(style.cssText) || style.display === "none" || style.opacity === "0") continue;
    for (const selector of selectorText.split(",")) {
      const [, base, state, rest] =
        /^\s*([^:]*?[\w-])\.([\w-]+)((?:[\s>+~][^:]*)?)$/.exec(selector) ?? [];
      if (!base || element.classList.contains(state) || !matchesSafely(element, base)) continue;
      const near = rest.trim() ? all("*", element.parentElement).slice(0, 200) : [element];
      const target = near.find((each) => matchesSafely(each, base + rest) && neverAppeared(each));
      if (target) yield { state, target };
    }
  }
}

function* failedReveals({ rules }) {
  const styled = styledClasses(rules);
  const failed = (element, attempt, evidence) => ({
    code: "UNSEEN_CONTENT",
    why: "hidden",
    element,
    text: `${whereIs(element)}, with ${excerpt(element.textContent)}, never appears: the script ${attempt}`,
    quiet: true,
    ...evidence,
  });
  for (const element of switches.keys()) {
    if (!element.isConnected) switches.delete(element);
    else if (isShown(element)) inspection.appeared.add(element);
  }
  const live = [...switches].filter(([element]) => element.parentElement?.checkVisibility());
  for (const [element, { added = [], inVain, unhidden, displayed }] of live.slice(0, 60)) {
    const unknown = added.find((name) => !styled.has(name));
    const awaited = unknown ? [...awaitedClasses(element, rules)] : [];
    if (awaited.length) {
      const [{ state, target }] = awaited;
      const attempt = `adds the class “${unknown}”, which no style rule has; the styles wait for “${state}”`;
      yield failed(target, attempt, { ways_to_reveal: awaited.map((each) => each.state) });
    }
    if (!neverAppeared(element) || styleOf(element).display !== "none") continue;
    const applying = rules.filter(
      ({ selectorText, style }) => style.display && matchesSafely(element, selectorText),
    );
    // It is meant for another size of screen, or for print.
    if (applying.some(({ parentRule }) => parentRule?.media)) continue;
    const hiding = applying.find(isHidingRule)?.selectorText.slice(1);
    if (displayed) {
      const winner = element.hidden ? "its hidden attribute" : "an !important rule";
      yield failed(element, `sets its display, which ${winner} overrides`, { sure: true });
    } else if (unhidden && !element.style.display) {
      yield failed(element, "takes off its hidden attribute, and a style rule still hides it", {
        sure: true,
      });
    } else if (hiding && (inVain || added.length) && HIDING_CLASSES.includes(hiding)) {
      yield failed(element, `changes its classes, but never “${hiding}”`, {
        ways_to_reveal: [hiding],
      });
    }
  }
}

const isHidingRule = ({ selectorText, style }) =>
  style.display === "none" && style.length === 1 && /^\.[\w-]+$/.test(selectorText);

/* Marked as hidden by a class that no style rule has. */
function* unstyledHidings({ rules }) {
  // Another host's stylesheet cannot be read.
  if (
    all("link[rel=stylesheet]").some(
      ({ href }) => !href.startsWith(location.origin) && !/font/.test(href),
    )
  )
    return;
  const styled = styledClasses(rules);
  for (const name of HIDING_CLASSES.filter((each) => !styled.has(each)))
    for (const element of all(`.${name}`).slice(0, 20))
      if (isShown(element) && WORDS.test(element.textContent))
        yield {
          code: "NOT_HIDDEN",
          why: "overridden",
          element,
          toggled_class: name,
          text: `${whereIs(element)}, with ${excerpt(element.textContent)}, shows although it has the class “${name}”: no style rule has that class`,
        };
}

/* Marked as hidden, and on show all the same, because another rule's `display` wins. */
function* failedHidings({ rules }) {
  const plain = rules.filter(({ parentRule, style }) => !parentRule && style.display);
  const hiding = plain.filter(isHidingRule);
  for (const selector of ["[hidden]", ...hiding.map(({ selectorText }) => selectorText)]) {
    for (const element of all(selector).slice(0, 50)) {
      if (!isShown(element) || element.style.display || !WORDS.test(element.textContent)) continue;
      const winner = plain.findLast(
        ({ selectorText, style }) =>
          style.display === styleOf(element).display && matchesSafely(element, selectorText),
      );
      if (!winner || winner.selectorText.includes(selector)) continue;
      if (!areaOf(common(element.getBoundingClientRect(), screenBox())) && isPlaced(element))
        continue;
      yield {
        code: "NOT_HIDDEN",
        why: "overridden",
        element,
        sure: selector === "[hidden]",
        toggled_class: selector === "[hidden]" ? null : selector.slice(1),
        quiet: true,
        text: `${whereIs(element)}, with ${excerpt(element.textContent)}, shows although it is ${selector}: the rule “${winner.selectorText}” overrides its display`,
      };
    }
  }
}

// Positions and sizes that the browser refuses, as it does a number with no unit

const GEOMETRY = new Set(["left", "top", "right", "bottom", "width", "height", "transform"]);
// By kind of element and property.
const placings = new Map();
const watchedStyles = new WeakMap();

function notePlacing(element, name, value, before) {
  const key = `${element.localName}.${element.classList[0] ?? element.id} ${name}`;
  if (!placings.has(key) && placings.size > 200) return;
  const record = placings.get(key) ?? placings.set(key, { name, refused: new Set() }).get(key);
  if (record.works || !value || !values.fair || /^0\D*$/.test(value)) return;
  if (element.style[name] !== before) record.works = true;
  else if (record.refused.size < 3 && !window.CSS.supports(name, value))
    Object.assign(record, { element }).refused.add(String(value));
}

{
  // A style's properties have no setters that could be wrapped.
  const descriptor = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "style");
  const watched = (element, style) =>
    new Proxy(style, {
      get: (_, name) => (typeof style[name] === "function" && name !== "constructor" ? style[name].bind(style) : style[name]),
      set(_, name, value) {
        const before = GEOMETRY.has(name) ? style[name] : null;
        style[name] = value;
        if (before !== null) notePlacing(element, name, value, before);
        return true;
      },
    });
  wrap(descriptor, "get", (original, element) => {
    if (!watchedStyles.has(element)) watchedStyles.set(element, watched(element, original.call(element)));
    return watchedStyles.get(element);
  });
  Object.defineProperty(HTMLElement.prototype, "style", descriptor);
}

function* refusedStyles() {
  for (const [key, { element, name, refused, works }] of placings)
    if (!works && refused.size > 2 && element.checkVisibility() && !ofTheHouse(element))
      yield {
        code: "IGNORED_STYLE",
        why: "refused",
        element,
        key,
        lasting: true,
        sure: true,
        text: `${whereIs(element)} never moves or grows: its ${name} is set to values such as ${excerpt([...refused][0])}, which the browser ignores. A length needs a unit`,
      };
}

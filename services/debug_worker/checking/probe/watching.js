/* Whether a control is seen to do anything in ordinary play. One that never is gets a rehearsal. */

// After so many presses in vain, a control's presses are compared in full only now and then.
const [CLOSELY_WATCHED, THEN_EVERY] = [4, 4];
const DRAGS = ["pointermove", "touchmove", "mousemove"];
const ARROW_SIGN = /^([↑↓←→▲▼◀▶◄►△▽◁▷⬆⬇⬅➡]\ufe0f?|(move |go )?(up|down|left|right))$/iu;

const isArrow = ({ element, label }) =>
  ARROW_SIGN.test(label) || Boolean(element.closest("[class*=dpad i], [class*=d-pad i], [data-dir]"));
const strokesShown = () =>
  shownCanvases().reduce((sum, canvas) => sum + (pictures.get(canvas)?.strokes ?? 0), 0);
const runsByItself = () =>
  timers.size + frameRequests.size > 0 ||
  document.getAnimations().some((each) => each.playState === "running" && isCompared(each.effect.target));

/* Something that a visitor would take for "not yet": a price, or a greyed look. */
function mayBeLocked({ element, label }) {
  const { parentElement: card } = element;
  const isOwnCard = card && all("button", card).length === 1 && all("*", card).length < 12;
  const isOneOfSeveral = isOwnCard && [...(card.parentElement?.children ?? [])].some(
    (other) => other !== card && other.className === card.className && other.querySelector("button"),
  );
  const isStep = /^[-+−×]\s*\d+$/.test(label);
  const { cursor, filter } = styleOf(element);
  return (
    (!isStep && /\d/.test((isOneOfSeveral ? card : element).textContent)) ||
    cursor === "not-allowed" ||
    filter.includes("grayscale") ||
    opacityOf(element) < 0.7 ||
    element.ariaDisabled === "true"
  );
}

/* What a tap does not bring out: a drag, a long press, a double click, a menu that opens under the pointer. */
const wantsMoreThanATap = (element) =>
  element.draggable ||
  hears(element, ["dblclick", "dragstart", "mouseenter", "mouseover", "pointerenter", ...DRAGS]) ||
  (hears(element, ["pointerup", "touchend", "mouseup"]) && hears(element, ["pointerdown", "touchstart", "mousedown"])) ||
  (isButton(element) && !element.form && !hears(element, PRESSES) && actsByItself(element));

/* The code that a press of it runs: its listeners, and the page's functions that they call. */
function handlerOf(element) {
  const own = [element, element.form ?? element.parentElement]
    .flatMap((node) => ["click", "submit"].map((type) => `${listeners.get(node)?.get(type) ?? ""} ${node?.[`on${type}`] ?? ""}`))
    .join("\n");
  const code = scriptText();
  const called = [...new Set(own.match(/(?<![.\w])\w+(?=\()/g))].slice(0, 8).map((name) => {
    const at = code.search(new RegExp(`function ${name}\\(|\\b${name} = `));
    return at < 0 ? "" : code.slice(at, at + 300).split(/\n\s*(?:function |\n)/)[0];
  });
  return [own, ...called].join("\n");
}

const THRESHOLD = /\bif ?\([^{;]*[^=][<>]/;
// With anything but an empty value.
const EQUALITY = /[!=]==?(?!=| ?(["'`]{2}|0\b|null|undefined))|\.(test|includes|match)\(/;

let whileHeld = null;
clock.afterSlice.push(() => whileHeld?.());

/* Does `act`, which uses the control, and notes in its record what came of it. Time stands still
   from the end of a press, so what changes then is the control's doing, even on a moving page. */
async function watchUse(control, act) {
  const { element, record, role, kind } = control;
  if (guest || rehearsal.isOn || record.watched?.noticed) return act();
  // A complaint about an empty field does not show that a button does its job.
  if (hands.mouse && all("input, textarea").some((each) => !each.value && isShown(each))) return act();
  const watched = (record.watched ??= { uses: 0, noticed: false, stirred: false, stores: false });
  const isField = role === "field" || is(element, "input, label");
  Object.assign(watched, {
    kind: is(element, "label") ? "checkbox" : kind,
    group: likeness(control),
    is_arrow: isArrow(control),
    locked: mayBeLocked(control),
    listens: hears(element, isField ? ["input", "change", "keyup"] : ["click"]),
    uses: watched.uses + 1,
  });
  const wasChosen = is(element, ".active, .current, .selected, [aria-current], [aria-selected=true]");
  const isClose = watched.uses <= CLOSELY_WATCHED || watched.uses % THEN_EVERY === 0;
  const inFull = (watched.uses > 1 || isField) && isClose && !isOpaque();
  // By place, since a press may replace its button with one just like it.
  const places = [element, document.activeElement].filter(Boolean).map((each) => [each, placeOf(each)]);
  const focused = () => places.map(([each, place]) => (each.isConnected ? each : elementIn(place)));
  let last = null;
  const glance = () => {
    noteChanges(changes.takeRecords());
    const drawn = !inFull ? 0 : last?.changes === values.changes ? last.drawn : appearance(focused());
    const words = wording(isField ? (element.control ?? element) : null);
    last = { changes: values.changes, drawn };
    return `${words} ${drawn} ${sensed()}`;
  };
  const [moves, strokes, stored, requests] = [runsByItself(), strokesShown(), senses.stored, lastId];
  const before = glance();
  const written = values.changes;
  let held = before;
  whileHeld = () => (held = glance());
  try {
    await act();
  } finally {
    whileHeld = null;
  }
  const after = glance();
  watched.noticed = (after !== held && after !== before) || (!moves && held !== before);
  // The option that is selected rightly does nothing, until another one has been.
  watched.only_chosen = wasChosen && watched.only_chosen !== false;
  watched.wants_more ??= !watched.noticed && wantsMoreThanATap(element);
  if (!watched.noticed && watched.uses === 1) {
    const handler = handlerOf(element);
    Object.assign(watched, { has_threshold: THRESHOLD.test(handler), compares: EQUALITY.test(handler) });
  }
  watched.stores ||= senses.stored > stored;
  // The first press is not compared in full, and may be the only one that has something to change.
  watched.stirred ||= watched.uses === 1 && values.changes > written;
  watched.stirred ||= held !== before || strokesShown() > strokes || lastId > requests || isOpaque();
}

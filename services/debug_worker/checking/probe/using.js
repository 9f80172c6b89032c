/* Using one control, key or board, and keeping a record of what came of it. */

const SLOW_PRESS_MS = 400;

let memory = {};
let deadline = Infinity;
let lastUsed = null;
const chance = seeded(420);
const pick = (list) => list[Math.floor(chance() * list.length)];
const goesOn = () => !clock.stopped && realNow() < deadline;
const effects = () => values.changes + outside.effects;
const hearsKeys = () =>
  [window, document, document.body, ...all("canvas, [tabindex]:not(button)")].some(
    (node) => node && hears(node, ["keydown", "keyup", "keypress"]),
  );

const isMoving = () =>
  timers.size + frameRequests.size > 0 ||
  document
    .getAnimations()
    .some(
      ({ playState, effect }) =>
        playState === "running" &&
        (effect.getComputedTiming().endTime < Infinity
          ? isHeard(effect.target, ["animationend", "transitionend"])
          : isHeard(effect.target, ["animationiteration"])),
    );

const isMissed = ({ is_button, presses, obstacles }) => is_button && !presses && !obstacles.length;

function recordOf({ key, label, role, element }) {
  const fresh = {
    label,
    role,
    is_button: isButton(element) || element.role === "button",
    presses: 0,
    wired: false,
    obstacles: [],
    fresh: true,
    opener: lastUsed,
  };
  return Object.assign((memory[key] ??= fresh), { label });
}

/* The controls on show. One that was gone and is back, as "Play again" is, counts as fresh. */
function survey() {
  const shown = controls();
  const keys = new Set(shown.map((control) => control.key));
  for (const [key, record] of Object.entries(memory)) record.fresh ||= !keys.has(key);
  return shown.map((control) => ({ ...control, record: recordOf(control) }));
}

function pointFor({ element, record }) {
  if (!element.isConnected) return null;
  const { point, cover } = reach(element);
  if (hands.mouse) record.on_desktop ||= Boolean(point);
  else record.obstacles = point ? [] : [...record.obstacles.slice(-5), obstacle(element, cover)];
  if (!point && !hands.mouse && cover)
    record.cover = `<${cover.localName}${cover.id ? ` id="${cover.id}"` : cover.classList[0] ? ` class="${cover.classList[0]}"` : ""}>`;
  return point;
}

/* False if the control cannot be reached. */
async function use(control, { vary = false, hold } = {}) {
  const { element, label, role, kind, record } = control;
  const at = pointFor(control);
  if (!at) return false;
  const [before, since, strokes, saves] = [effects(), realNow(), painting.strokes, outside.saves];
  if (!hands.mouse) record.presses += 1;
  [record.fresh, lastUsed] = [false, control.key];
  if (role === "field") {
    const text = sampleFor(control, vary ? chance() : undefined);
    if (text === null) return (record.wired = true);
    step(
      /select|range/.test(kind)
        ? `set “${label}” to “${text}”`
        : `type “${oneLine(text).slice(0, 30)}” into “${label}”`,
    );
    fill(element, text);
    await settle();
    record.names = [element.id, element.name, ...element.classList].filter(Boolean);
    record.wired ||=
      !/select|range/.test(kind) ||
      Boolean(element.form) ||
      isHeard(element, ["input", "change", ...PRESSES]);
  } else {
    step(`${hands.mouse ? "click" : "tap"} “${label}”`);
    // With a game running, something changes whatever is pressed.
    const busy = frameRequests.size + timers.size > 0;
    const heard = isHeard(element, PRESSES);
    await gesture(at, null, hold);
    await settle();
    // A form that is not stopped reloads the page, which wipes any answer.
    const changed =
      press.changed ||
      !isShown(element) ||
      (!busy && (effects() > before || painting.strokes > strokes));
    const answered =
      (heard && !element.isConnected) || (changed && !element.form && isHeard(element, press.sent));
    const wiped =
      outside.again &&
      element.form &&
      !element.form.hasAttribute("action") &&
      saves === outside.saves &&
      new URL(outside.again).href.includes("?") &&
      !/location\.(search|href)|SearchParams/.test(scriptText());
    if (!hands.mouse) record.wired ||= !wiped && (answered || mayBeWired(element));
  }
  record.heavy ||= Boolean(outside.again) || realNow() - since > SLOW_PRESS_MS;
  return true;
}

async function touchBoard(surface) {
  bringIntoView(surface, "nearest");
  const { left, top, right, bottom } = surface.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const between = (low, high) => low + (high - low) * (0.04 + chance() * 0.92);
  const spot = () => ({
    x: between(Math.max(left, 0), Math.min(right, clientWidth)),
    y: between(Math.max(top, 0), Math.min(bottom, clientHeight)),
  });
  const [from, to] = [spot(), chance() < 0.35 ? spot() : null];
  if (elementAt(from.x, from.y)?.closest(`a, ${CONTROLS}`)?.matches(":not(canvas)")) return;
  step(
    `${to ? "drag across" : hands.mouse ? "click" : "tap"} the ${surface.localName === "canvas" ? "canvas" : "page"}`,
  );
  await gesture(from, to, to ? 150 : HOLD_MS);
}

async function hitKey(name, hold) {
  if (is(document.activeElement, CONTROLS)) document.activeElement.blur();
  if (!isHeard(document.activeElement ?? document.body, ["keydown", "keyup", "keypress"]))
    all("canvas, [tabindex]")
      .find((node) => hears(node, ["keydown"]))
      ?.focus();
  step(`press the ${name === " " ? "Space" : name} key`);
  await key(name, hold);
}

async function fillIn(shown, vary) {
  for (const control of shown
    .filter(({ role, element }) => role === "field" && element.value === "")
    .slice(0, 20)) {
    if (goesOn()) await use(control, { vary });
  }
}

async function useFirst(list, options) {
  for (const control of list.slice(0, 12)) if (await use(control, options)) return control;
  return null;
}

/* Buttons that have never come out from under an overlay: does its own Start take it away? */
async function testOverlay() {
  const shown = survey();
  const under = shown.filter(
    ({ record }) => record.is_button && !record.presses && record.obstacles.at(-1) === "behind",
  );
  const cover = under.length && reach(under[0].element).cover;
  const sheet =
    cover && [...upFrom(cover)].filter((node) => !node.contains(under[0].element)).at(-1);
  if (!sheet || sheet.querySelector("input, select, textarea")) return;
  const start = shown.find(
    ({ element, role, record }) => /start/.test(role) && !record.heavy && sheet.contains(element),
  );
  if (!start || !(await use(start))) return;
  for (let moment = 0; moment < 25; moment++) {
    if (
      under.some(pointFor) ||
      !start.element.isConnected ||
      !isShown(start.element) ||
      clock.stopped
    )
      return;
    await wait(200);
  }
  for (const { record } of under) record.obstacles = ["blocked"];
}

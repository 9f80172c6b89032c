/* Using one control, key or board, and keeping a record of what came of it. */

const SLOW_PRESS_MS = 400;

let memory = {};
let deadline = Infinity;
let lastUsed = null;
const chance = seeded(420 + (guest?.seed ?? 0));
const pick = (list) => list[Math.floor(chance() * list.length)];
const goesOn = () => !clock.stopped && (guest?.inTime() ?? realNow() < deadline);
const effects = () => values.changes + outside.effects;
const hearsKeys = () =>
  [window, document, document.body, ...all("canvas, [tabindex]:not(button)")].some(
    (node) => node && hears(node, ["keydown", "keyup", "keypress"]),
  );

function isAwaited({ playState, effect }) {
  if (playState !== "running") return false;
  const ends = effect.getComputedTiming().endTime < Infinity;
  return isHeard(effect.target, ends ? ["animationend", "transitionend"] : ["animationiteration"]);
}

const isMoving = () =>
  timers.size + frameRequests.size > 0 || document.getAnimations().some(isAwaited);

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
  if (!point && !hands.mouse && cover) record.cover = tagOf(cover);
  return point;
}

function tagOf({ localName, id, classList }) {
  if (id) return `<${localName} id="${id}">`;
  return classList[0] ? `<${localName} class="${classList[0]}">` : `<${localName}>`;
}

/* False if the control cannot be reached. */
async function use(control, { vary = false, hold } = {}) {
  const { record } = control;
  const at = pointFor(control);
  if (!at) return false;
  const since = realNow();
  if (!hands.mouse) record.presses += 1;
  record.fresh = false;
  lastUsed = control.key;
  if (control.role === "field") {
    const text = sampleFor(control, vary ? chance() : undefined);
    // A list with nothing else to choose.
    if (text === null) return (record.wired = true);
    await watchUse(control, () => enter(control, text));
  } else {
    await watchUse(control, () => tap(control, at, hold));
  }
  record.heavy ||= Boolean(outside.again) || realNow() - since > SLOW_PRESS_MS * clock.slowdown;
  return true;
}

async function enter({ element, label, kind, record }, text) {
  const isChoice = /select|range/.test(kind);
  if (isChoice) step(`set “${label}” to “${text}”`, { control: label });
  else
    step(`type “${oneLine(text).slice(0, 30)}” into “${label}”`, { control: label, types: true });
  fill(element, text);
  await settle();
  record.names = [element.id, element.name, ...element.classList].filter(Boolean);
  record.wired ||=
    !isChoice || Boolean(element.form) || isHeard(element, ["input", "change", ...PRESSES]);
}

async function tap({ element, label, record }, at, hold) {
  const before = { effects: effects(), strokes: painting.strokes, saves: outside.saves };
  step(`${hands.mouse ? "click" : "tap"} “${label}”`, { control: label });
  // With a game running, something changes whatever is pressed.
  const busy = frameRequests.size + timers.size > 0;
  const heard = isHeard(element, PRESSES);
  if (sharing.room && !guest) record.excused = record.excused !== false && !shouldBeWired(element);
  await gesture(at, null, hold);
  await settle();
  const hadEffect = effects() > before.effects || painting.strokes > before.strokes;
  const changed = press.changed || !isShown(element) || (!busy && hadEffect);
  const answered =
    (heard && !element.isConnected) || (changed && !element.form && isHeard(element, press.sent));
  const wiped = before.saves === outside.saves && reloadsForNothing(element.form);
  if (!hands.mouse) record.wired ||= !wiped && (answered || mayBeWired(element));
}

/* A form that is not stopped reloads the page, which wipes any answer. */
function reloadsForNothing(form) {
  if (!outside.again || !form || form.hasAttribute("action")) return false;
  const isRead = /location\.(search|href)|SearchParams/.test(scriptText());
  return new URL(outside.again).href.includes("?") && !isRead;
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
  const verb = to ? "drag across" : hands.mouse ? "click" : "tap";
  step(`${verb} the ${surface.localName === "canvas" ? "canvas" : "page"}`);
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
  const empty = shown.filter(({ role, element }) => role === "field" && element.value === "");
  for (const control of empty.slice(0, 20)) if (goesOn()) await use(control, { vary });
}

async function useFirst(list, options) {
  for (const control of list.slice(0, 12)) if (await use(control, options)) return control;
  return null;
}

/* For buttons that an overlay has always covered, test whether its Start removes it. */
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

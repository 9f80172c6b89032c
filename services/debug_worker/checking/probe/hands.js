/* Touches, clicks and keys, in the order in which a browser sends them. They are made in the page
   so that each falls at an exact moment of its clock. */

// `hurried` once the page has had hundreds of presses, and may show more than it was made for.
const hands = { mouse: false, hurried: false };
Object.assign(hands, { inputs: 0, sentAt: -Infinity, beforeInput: [], afterTap: [] });
// A trial may keep some types of event from the page, and act before each of the others.
Object.assign(hands, { withheld: [], beforeEvent: null });
const HOLD_MS = 80;
const KEY_CODES = {
  Backspace: 8,
  Enter: 13,
  Shift: 16,
  Escape: 27,
  " ": 32,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
};
const SAMPLES = {
  email: "doc@example.com",
  password: "Golden-Fang-1970",
  tel: "5550100199",
  url: "https://example.com/",
  date: "2030-04-20",
  time: "16:20",
  "datetime-local": "2030-04-20T16:20",
  month: "2030-04",
  week: "2030-W16",
  color: "#c0662b",
  search: "a",
};

// What a plain text field's label or placeholder may ask for.
const FORMS = [
  [/hh?:mm|mm:ss|\d:\d\d/i, "16:20"],
  [/yyyy-mm/i, "2030-04-20"],
  [/(dd|mm)[/.](dd|mm)/i, "04/04/2030"],
  [/base ?64/i, "d2F2ZXM="],
  [/json/i, '{"waves": 12}'],
  [/\bhex|#[0-9a-f]{3}/i, "#c0662b"],
  [/binary/i, "1100"],
  [/e-?mail/i, SAMPLES.email],
  [/\burl\b|https?:/i, SAMPLES.url],
  [/comma/i, "12, 7, 30"],
  [/\dd\d/, "2d6"],
];

const step = (text, facts) =>
  tell("step", { text: guest ? `${guest.called}: ${text}` : text, ...facts });

/* A press on `target`, or the key of that `name`, is about to begin. */
function announce(input) {
  hands.inputs += 1;
  for (const watcher of hands.beforeInput) watcher(input);
}

/* False if the page cancelled the event. */
function send(target, Kind, type, facts) {
  if (hands.withheld.includes(type)) return true;
  hands.beforeEvent?.();
  const event = new Kind(type, {
    bubbles: !/enter|leave/.test(type),
    cancelable: true,
    composed: true,
    view: window,
    ...facts,
  });
  Object.defineProperty(event, "timeStamp", { value: clock.now });
  [press.on, clock.reads] = [target, 0];
  press.sent.push(type);
  noteChanges(changes.takeRecords());
  try {
    return target.dispatchEvent(event);
  } finally {
    [press.on, hands.sentAt] = [null, clock.now];
    press.changed = noteChanges(changes.takeRecords()) || press.changed;
    beat();
  }
}

function point(target, type, { x, y }, buttons) {
  const facts = { clientX: x, clientY: y, screenX: x, screenY: y, buttons, detail: 1 };
  if (!/^pointer|^click/.test(type)) return send(target, MouseEvent, type, facts);
  // The mouse's id is the only one that is always in use, so that the pointer can be captured.
  return send(target, PointerEvent, type, {
    ...facts,
    pointerId: 1,
    isPrimary: true,
    pressure: buttons / 2,
    pointerType: hands.mouse ? "mouse" : "touch",
  });
}

function touch(target, type, { x, y }) {
  const finger = new Touch({
    identifier: 1,
    target,
    clientX: x,
    clientY: y,
    screenX: x,
    screenY: y,
    pageX: x + window.scrollX,
    pageY: y + window.scrollY,
  });
  const touches = type === "touchend" ? [] : [finger];
  return send(target, TouchEvent, type, {
    touches,
    targetTouches: touches,
    changedTouches: [finger],
  });
}

/* A tap, or with `to` a drag. */
async function gesture(from, to = null, hold = HOLD_MS) {
  const target = elementAt(from.x, from.y);
  if (!target || target.closest(":disabled")) return;
  Object.assign(press, { sent: [], looked: false, asked: 0, accepted: 0, changed: false });
  const place = { name: placeOf(target), box: target.getBoundingClientRect() };
  announce({ target });
  // Cancelling pointerdown stops the mouse events but not the click. Cancelling a touch stops both.
  const allows = { mouse: true, click: true, focus: true };
  const both = (name, at, buttons) => {
    const goesOn = point(target, `pointer${name}`, at, buttons);
    if (name === "down") allows.mouse = goesOn;
    if (hands.mouse) {
      const accepted = !allows.mouse || point(target, `mouse${name}`, at, buttons);
      if (name === "down") allows.focus = accepted;
    } else {
      const type = { down: "touchstart", move: "touchmove", up: "touchend" }[name];
      allows.click = touch(target, type, at) && allows.click;
    }
  };
  if (hands.mouse) for (const name of ["over", "enter", "move"]) both(name, from, 0);
  else for (const type of ["pointerover", "pointerenter"]) point(target, type, from, 1);
  both("down", from, 1);
  for (const share of to ? [0.3, 0.6, 1] : [0]) {
    await wait(to ? hold / 3 : hold);
    if (to)
      both("move", { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }, 1);
  }
  both("up", to ?? from, 0);
  if (!hands.mouse) for (const type of ["pointerout", "pointerleave"]) point(target, type, to ?? from, 0);
  if (to || clock.stopped) return;
  // A phone clicks on whatever has taken the place of what was touched.
  const clicked = target.isConnected ? target : !hands.mouse && elementAt(from.x, from.y);
  if (allows.click && clicked && !clicked.closest(":disabled")) click(clicked, from, allows);
  for (const watcher of hands.afterTap) watcher(clicked || target, place, from);
}

function click(target, at, allows) {
  if (!hands.mouse) {
    for (const type of ["mouseover", "mouseenter"]) point(target, type, at, 0);
    if (allows.mouse) {
      point(target, "mousemove", at, 0);
      allows.focus = point(target, "mousedown", at, 1);
      point(target, "mouseup", at, 0);
    }
  }
  const focusable = target.closest("button, input, select, textarea, [tabindex]");
  if (allows.focus && focusable) focusable.focus({ preventScroll: true });
  else if (allows.focus) document.activeElement?.blur();
  // A link to another page is checked, not followed, and needs no tab of its own.
  const link = target.closest("a[target]");
  if (link) link.target = "";
  point(target, "click", at, 0);
  // Such as a promise that was rejected, which is to be laid at this press.
  tasks.due ||= !frameRequests.size;
  for (const type of ["dblclick", "contextmenu"])
    if (hands.mouse && hears(target, [type])) point(target, type, at, 0);
}

async function key(name, hold = HOLD_MS) {
  const single = name.length === 1 && name !== " ";
  const code =
    name === " "
      ? "Space"
      : !single
        ? name
        : /\d/.test(name)
          ? `Digit${name}`
          : `Key${name.toUpperCase()}`;
  const keyCode = KEY_CODES[name] ?? name.toUpperCase().charCodeAt(0);
  const hit = (type) =>
    send(document.activeElement ?? document, KeyboardEvent, type, {
      key: name,
      code,
      keyCode,
      which: keyCode,
    });
  const focused = document.activeElement;
  const pressButton = () =>
    isButton(focused) &&
    !focused.disabled &&
    focused === document.activeElement &&
    focused.checkVisibility({ visibilityProperty: true }) &&
    send(focused, PointerEvent, "click");
  announce({ name });
  const goesOn = hit("keydown") && ((name.length > 1 && name !== "Enter") || hit("keypress"));
  if (goesOn && name === "Enter" && focused?.localName === "input") focused.form?.requestSubmit();
  if (goesOn && name === "Enter") pressButton();
  await wait(hold);
  if (hit("keyup") && goesOn && name === " ") pressButton();
}

/* Something that the field could be meant to hold. `chance`, from 0 to 1, varies it. */
function sampleFor({ element, kind }, chance) {
  if (kind === "select") {
    const others = [...element.children]
      .flatMap((child) => (child.label && child.children.length ? [...child.children] : child))
      .filter((option) => option.value && !option.disabled && !option.selected);
    return others[Math.floor((chance ?? 0) * others.length)]?.value ?? null;
  }
  if (kind === "range" || kind === "number") {
    const [low, high] = [
      element.min || (kind === "range" ? 0 : 1),
      element.max || (kind === "range" ? 100 : Number(element.min) + 30),
    ].map(Number);
    const stride = Number(element.step) || (high - low < 2 ? 0.1 : 1);
    return String(
      Number((low + Math.round(((high - low) * (chance ?? 0.38)) / stride) * stride).toFixed(6)),
    );
  }
  // A text that is there already shows the form that the page expects.
  if (!SAMPLES[kind] && element.defaultValue) return element.defaultValue;
  const hint = `${element.placeholder ?? ""} ${element.labels?.[0]?.textContent ?? ""} ${element.ariaLabel ?? ""}`;
  const example = /(?:\be\.?g\b\.?|\blike|for example)[,:]?\s+["“']?([^"”')]+)/i
    .exec(element.placeholder ?? "")?.[1]
    .trim();
  const form = FORMS.find(([words]) => words.test(hint))?.[1];
  const formed = example ?? form;
  const isFreeText = !SAMPLES[kind] && !form && !element.pattern && !element.inputMode;
  if (guest?.typesMarkup && isFreeText) {
    const text = guest.typesMarkup + (example ?? "waves");
    return text.slice(0, element.maxLength > 0 ? element.maxLength : undefined);
  }
  return (
    SAMPLES[kind] ??
    formed ??
    String(chance === undefined ? 12 : 1 + Math.floor(chance * 20)).slice(
      0,
      element.maxLength > 0 ? element.maxLength : 9,
    )
  );
}

function fill(element, text) {
  element.focus({ preventScroll: true });
  if (element.isContentEditable) element.textContent = text;
  // Through the prototype, as typing does: a framework may have put a setter of its own in the way.
  else Reflect.set(Object.getPrototypeOf(element), "value", text, element);
  send(element, InputEvent, "input", { data: text, inputType: "insertText" });
  send(element, KeyboardEvent, "keyup", { key: text.slice(-1) });
  send(element, Event, "change");
}

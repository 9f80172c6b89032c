/* Directions and actions, from buttons, keys and swipes.

   Pointer listeners go on the element they serve, and only once a page asks for that input, so a
   button that nothing is wired to can be recognised as dead. */

const STEPS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };
const DIRECTION_KEYS = {
  ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right",
  KeyW: "up", KeyS: "down", KeyA: "left", KeyD: "right",
};
const SWIPE_PX = 20;
const MIN_HOLD_MS = 70;
const REPEAT_DELAY_MS = 300;
const REPEAT_EVERY_MS = 110;

const held = { up: false, down: false, left: false, right: false };
const inputs = new Map();
const keys = new Map();

/* One direction or action. A finger, a key and a swipe may all hold it at once. */
function inputNamed(name) {
  if (!inputs.has(name)) {
    inputs.set(name, { name, buttons: [], holders: new Set(), since: 0, timer: 0 });
    held[name] = false;
  }
  return inputs.get(name);
}

function showHeld(input, down) {
  held[input.name] = down;
  for (const button of input.buttons) button.classList.toggle("kit-pressed", down);
}

function press(input, holder) {
  if (!playing() || input.holders.has(holder)) return;
  if (input.buttons.length && input.buttons.every((button) => button.disabled)) return;
  input.holders.add(holder);
  input.since = performance.now();
  showHeld(input, true);
  clearTimeout(input.timer);
  const fire = (delay) => {
    if (input.repeat) input.timer = setTimeout(() => playing() && fire(REPEAT_EVERY_MS), delay);
    call(input.callback);
  };
  fire(REPEAT_DELAY_MS);
}

function release(input, holder) {
  if (!input.holders.delete(holder) || input.holders.size) return;
  clearTimeout(input.timer);
  // A quick tap can begin and end between two frames, where a loop reading `held` would miss it.
  const remaining = MIN_HOLD_MS - (performance.now() - input.since);
  if (remaining > 0) input.timer = setTimeout(() => showHeld(input, false), remaining);
  else showHeld(input, false);
}

function releaseAll(holder) {
  for (const input of inputs.values()) {
    for (const each of holder ? [holder] : [...input.holders]) release(input, each);
  }
}

function wireButton(input, button, slides) {
  if (input.buttons.includes(button)) return;
  input.buttons.push(button);
  button.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    // Touch is captured by default, which would stop a thumb rolling on to the next arrow.
    if (slides && button.hasPointerCapture(event.pointerId)) {
      button.releasePointerCapture(event.pointerId);
    }
    press(input, event.pointerId);
  });
  if (slides) {
    button.addEventListener("pointerenter", (event) => {
      if (event.buttons === 1) press(input, event.pointerId);
    });
  }
  for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
    button.addEventListener(type, (event) => release(input, event.pointerId));
  }
  button.addEventListener("click", (event) => {
    unlockSound();
    // Focus left here by a pointer would make the space bar press this button again.
    if (event.detail) return button.blur();
    // Keyboards and screen readers click without any pointer event.
    press(input, "click");
    release(input, "click");
  });
  button.addEventListener("contextmenu", (event) => event.preventDefault());
}

function wireKeyboard() {
  let tabbedTo = null;
  addEventListener("keydown", (event) => {
    const input = keys.get(event.code) ?? keys.get(event.key);
    if (!input || !playing() || event.ctrlKey || event.metaKey || event.altKey) return;
    const within = (selector) => event.target.closest?.(selector);
    if (within("input, textarea, select, [contenteditable]")) return;
    // A button keeps the focus after a click, but only one that was tabbed to is meant to be pressed.
    if ((event.key === " " || event.key === "Enter") && within("button, a")) {
      if (event.target === tabbedTo) return;
      event.target.blur();
    }
    event.preventDefault();
    if (!event.repeat) press(input, `key ${event.code}`);
  });
  addEventListener("keyup", (event) => {
    if (event.key === "Tab") tabbedTo = event.target;
    // Once it has been pressed, as Restart is, the keys are the game's again.
    if (event.key === " " || event.key === "Enter") tabbedTo = null;
    releaseAll(`key ${event.code}`);
  });
  addEventListener("blur", () => releaseAll());
}

let swipes = true;

function wireSwipe(board) {
  let from = null;
  board.style.touchAction = "none";
  board.addEventListener("pointerdown", (event) => {
    from = swipes ? event : null;
  });
  board.addEventListener("pointermove", (event) => {
    if (from?.pointerId !== event.pointerId) return;
    const dx = event.clientX - from.clientX;
    const dy = event.clientY - from.clientY;
    if (Math.max(Math.abs(dx), Math.abs(dy)) < SWIPE_PX) return;
    const sideways = Math.abs(dx) > Math.abs(dy);
    const input = inputNamed(sideways ? (dx > 0 ? "right" : "left") : dy > 0 ? "down" : "up");
    // Measuring afresh from here lets one unbroken drag turn several corners.
    from = event;
    if (input.holders.has("swipe")) return;
    releaseAll("swipe");
    press(input, "swipe");
  });
  for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
    board.addEventListener(type, () => {
      from = null;
      releaseAll("swipe");
    });
  }
}

function wireDirections() {
  once("keyboard", wireKeyboard);
  for (const [code, name] of Object.entries(DIRECTION_KEYS)) {
    if (!keys.has(code)) keys.set(code, inputNamed(name));
  }
  for (const name of Object.keys(STEPS)) {
    for (const button of all(`[class*="dpad"] button[aria-label="${name}"]`)) {
      wireButton(inputNamed(name), button, true);
    }
  }
  const board = one(".kit-board canvas") ?? one(".kit-grid") ?? one(".kit-board");
  if (board) once("swipe", () => wireSwipe(board));
}

function onDirection(callback, options) {
  swipes = options?.swipe ?? true;
  wireDirections();
  for (const [name, [dx, dy]] of Object.entries(STEPS)) {
    const input = inputNamed(name);
    input.callback = () => call(callback, name, dx, dy);
    input.repeat = options?.repeat;
  }
}

/* Accepts "x", "1" and " " as well as key codes such as "KeyX" and "Space". */
function keyCode(key) {
  if (/^[a-z]$/i.test(key)) return `Key${key.toUpperCase()}`;
  if (/^\d$/.test(key)) return `Digit${key}`;
  return /^( |space)$/i.test(key) ? "Space" : key;
}

function onAction(name, callback, options) {
  once("keyboard", wireKeyboard);
  const input = inputNamed(name);
  input.callback = callback;
  input.repeat = options?.repeat;
  for (const button of all("[data-action]")) {
    if (button.dataset.action !== name) continue;
    wireButton(input, button, false);
    if (button.dataset.key) keys.set(keyCode(button.dataset.key), input);
  }
}

/* What a page does with the kit's scores, lists and room, whether it is played alone or not. */

// A few refusals may come of the Tester's own haste.
const MAX_REFUSED_WRITES = 10;
const sharing = { kit: null, rules: null, room: null, inStart: false, ofThePage: new WeakSet() };
const allowance = { left: LIMITS.WRITES_AT_ONCE, at: 0, refused: 0 };
const encoder = new TextEncoder();

function fault(code, text, facts) {
  tellOnce("fault", { code, text, ...facts });
}

/* The checker finds a function's line by its source. */
const sourceAt = (callback) => ({ source: String(callback).slice(0, 300) });

function jsonOf(value) {
  try {
    return nativeStringify(value) ?? "null";
  } catch {
    return "null";
  }
}

/* The first part of `value` that JSON cannot hold. Infinity does no harm, and is let through. */
function notJson(value, path, above = new Set()) {
  clock.work += 0.001;
  if (/function|bigint|symbol/.test(typeof value)) return `${path} is a ${typeof value}`;
  if (Number.isNaN(value) && values.fair) return `${path} is NaN`;
  if (!value || typeof value !== "object" || window.ArrayBuffer.isView(value)) return null;
  if (above.has(value)) return `${path} contains itself`;
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind !== "Object" && kind !== "Array") return `${path} is a ${kind}`;
  above.add(value);
  for (const key of Object.keys(value)) {
    const found = notJson(value[key], kind === "Array" ? `${path}[${key}]` : `${path}.${key}`, above);
    if (found) return found;
  }
  above.delete(value);
  return null;
}

function checkState(name, rule, state) {
  const part = !sharing.notJson && notJson(state, "state");
  if (part) {
    sharing.notJson = true;
    const advice = "Use only plain objects, arrays, strings, booleans and numbers.";
    fault("STATE_NOT_JSON", `After ${name}, ${part}. ${advice}`, sourceAt(rule));
  }
  if (name === "setup" && state?.over)
    fault("CANNOT_START", "setup sets state.over, so the game ends as it starts", sourceAt(rule));
}

function watchedRule(name, rule, owner, action) {
  return (...args) => {
    const [since, argument] = [clock.now, guest && action && jsonOf(args[2])];
    // The kit goes on with an empty state if `setup` fails.
    let state = name === "setup" ? {} : args[0];
    sharing.readMe = false;
    try {
      const result = Reflect.apply(rule, owner, args);
      if (name === "setup") state = result ?? {};
      return result;
    } finally {
      const read = clock.now !== since ? "the clock" : sharing.readMe && "Kit.me";
      checkState(name, rule, state);
      guest?.applied({ name, action, argument, json: jsonOf(state), read, ...sourceAt(rule) });
    }
  };
}

function watchedRules(rules) {
  const watched = Object.create(rules);
  const define = (name, value) => Object.defineProperty(watched, name, { value });
  for (const name of ["setup", "tick"])
    if (typeof rules[name] === "function") define(name, watchedRule(name, rules[name], rules));
  const actions = Object.entries(rules.actions ?? {}).map(([name, rule]) => [
    name,
    watchedRule(`actions.${name}`, rule, rules.actions, name),
  ]);
  define("actions", { ...Object.fromEntries(actions), ...(guest ? {} : SCENARIO_ACTIONS) });
  if (typeof rules.bot === "function")
    define("bot", (...args) => !staging.holdsBots && Reflect.apply(rules.bot, undefined, args));
  define("start", (...args) => {
    tellOnce("shares", { text: "game" });
    sharing.inStart = true;
    try {
      if (typeof rules.start === "function") Reflect.apply(rules.start, undefined, args);
    } finally {
      sharing.inStart = false;
    }
  });
  return watched;
}

function checkSize(call, value, limit) {
  if (encoder.encode(jsonOf(value)).length <= limit) return;
  const text = `${call} was given over ${limit / 1024} KB of JSON, which is refused. Send less at a time.`;
  fault("OVER_THE_LIMIT", text, { frames: framesOf(new Error()) });
}

/* The play server's token bucket. False if it would refuse this write. */
function mayWrite(call) {
  const earned = ((clock.now - allowance.at) / 1000) * LIMITS.WRITES_A_SECOND;
  allowance.left = Math.min(allowance.left + earned, LIMITS.WRITES_AT_ONCE);
  allowance.at = clock.now;
  if (allowance.left >= 1) return (allowance.left -= 1), true;
  if (++allowance.refused > MAX_REFUSED_WRITES) {
    const text =
      `${call} is called more than ${LIMITS.WRITES_A_SECOND} times a second, and the rest is refused. ` +
      "Call it once for a finished move or stroke, not for each frame, pointer move or render.";
    fault("OVER_THE_LIMIT", text, { frames: framesOf(new Error()) });
  }
  return false;
}

// The Tester taps and types faster than a person can.
for (const type of ["pointerdown", "keydown", "input"])
  listen(window, type, () => (allowance.left += 2));

function watchWrites(owner, name, call, limit) {
  wrap(owner, name, (original, self, args) => {
    checkSize(call, args.at(-1), limit);
    if (sharing.inStart) guest?.actedInStart({ frames: framesOf(new Error()), action: args[0] });
    // A kit that is on its own has no such limit, and a render that acts would never end.
    return mayWrite(call) ? Reflect.apply(original, self, args) : Promise.resolve(false);
  });
}

function watchKit(kit) {
  sharing.kit = kit;
  spyOnProperty(kit, "me", "get", () => (sharing.readMe = true));
  spy(kit, "score", () => tellOnce("shares", { text: "scores" }));
  watchWrites(kit, "score", "Kit.score", Infinity);
  wrap(kit, "list", (original, self, args) => {
    tellOnce("shares", { text: "lists" });
    const list = Reflect.apply(original, self, args);
    for (const name of ["add", "update", "setMine", "remove"])
      watchWrites(list, name, `list.${name}`, LIMITS.MAX_ROW);
    return list;
  });
  wrap(kit, "room", (original, self, [rules]) => {
    tellOnce("shares", { text: "room" });
    for (const element of everyElement()) sharing.ofThePage.add(element);
    const room = Reflect.apply(original, self, [watchedRules(rules)]);
    Object.assign(sharing, { rules, room });
    watchWrites(room, "act", "room.act", LIMITS.MAX_ACTION);
    spy(room, "share", (_, value) => checkSize("room.share", value, LIMITS.MAX_SHARED));
    return room;
  });
}

// This comes between the kit's script and the next.
listen(document, "load", ({ target }) => {
  const isKit = is(target, "script[src*='page-kit.js']") && typeof window.Kit?.room === "function";
  if (isKit && sharing.kit !== window.Kit) watchKit(window.Kit);
});

// Whose turn it is

const lobbyButton = () => document.querySelector(".kit-sheet > .kit-main");
const gameIsOn = () => Boolean(sharing.room?.state) && !sharing.room.state.over;
const leaveTheLobby = () =>
  sharing.room && useFirst(survey().filter(({ element }) => element === lobbyButton()));
const turns = new WeakMap();

function askBot({ id, name, color }) {
  const { bot } = sharing.rules;
  clock.work += 1;
  beat();
  return bot(copyOfState(), { id, name, color, bot: true });
}

/* As the kit makes it. */
function copyOfState() {
  try {
    return window.structuredClone(sharing.room.state);
  } catch {
    return JSON.parse(jsonOf(sharing.room.state));
  }
}

/* What the page's bot would do in that seat. It may not be written for a person's. */
function botsMove(player) {
  try {
    const move = askBot(player);
    return Array.isArray(move) && move.length ? move : null;
  } catch {
    return null;
  }
}

/* As far as can be told: with no bot to ask, it may always be. */
function isMyTurn() {
  if (!gameIsOn()) return false;
  const { state } = sharing.room;
  if (!turns.has(state)) turns.set(state, !sharing.rules.bot || Boolean(botsMove(sharing.kit.me)));
  return turns.get(state);
}

/* Whether it is a fault if nothing listens to this control now. A room's `render` may wire only
   what the visitor can use at the moment. */
function shouldBeWired(element) {
  if (!sharing.room) return true;
  if (isHeard(element, PRESSES) || !isMyTurn()) return false;
  const isRendered = (each) => !sharing.ofThePage.has(each) && !each.closest(".kit-overlay");
  if (!isRendered(element)) return true;
  const someIsWired = everyElement().some((each) => isRendered(each) && isHeard(each, PRESSES));
  return Boolean(sharing.rules.bot) && !someIsWired;
}

/* A few moves, so that the picture shows a game under way. Few enough not to end it. */
async function playForThePicture() {
  const limit = clock.work + 400;
  for (let turn = 0; turn < 2 && clock.work < limit && gameIsOn() && goesOn(); turn++) {
    const move = botsMove(sharing.kit.me);
    if (move && Object.hasOwn(sharing.rules.actions ?? {}, move[0])) sharing.room.act(...move);
    await wait(600);
  }
}

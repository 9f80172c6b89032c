/* A scenario's way into a page's state: what it gave to `Kit.expose`, or its room's game.
   All of it is the probe's, so a visitor's browser has no such way in. */

const staging = { read: null, write: null, holdsBots: false, inRoom: null };
const canvasUnits = new WeakMap();
// The kit hands a game's real state only to its rules, so the probe adds a rule of its own.
const SCENARIO_ACTION = " scenario";
const SCENARIO_ACTIONS = { [SCENARIO_ACTION]: (state) => staging.inRoom?.(state) };

/* The scenario cannot reach what it names, which says nothing about the page's rules. */
class OutOfReach extends Error {}

listen(document, "load", ({ target }) => {
  const kit = is(target, "script[src*='page-kit.js']") && window.Kit;
  if (!kit) return;
  spy(kit, "expose", (_, read, write) =>
    Object.assign(staging, { read: typeof read === "function" ? read : () => read, write }),
  );
  wrap(kit, "canvas", (original, self, args) => {
    const context = Reflect.apply(original, self, args);
    const [width = 360, height = width] = args;
    if (context?.canvas) canvasUnits.set(context.canvas, [width, height]);
    return context;
  });
});

const hasParts = (value) => typeof value === "object" && value !== null;
const shapeOfValue = (value) =>
  Array.isArray(value) ? "an array" : hasParts(value) ? "an object" : "a single value";
const pathInWords = (path) => path.join(".").replace(/\.(\d+)(?=\.|$)/g, "[$1]");

// In a room, "@1" stands for the id of the first player.
const seatIds = () => (sharing.room?.players ?? []).map(({ id }) => id);
const withIds = (json) =>
  json.replace(/"@(\d+)"/g, (whole, seat) => nativeStringify(seatIds()[seat - 1]) ?? whole);
const withSeats = (json) =>
  seatIds().reduce((text, id, seat) => text.replaceAll(nativeStringify(id), `"@${seat + 1}"`), json);

/* The object that has the path's last key, and that key. */
function locateInState(state, path) {
  const keys = JSON.parse(withIds(nativeStringify(path)));
  let owner = state;
  for (const [depth, key] of keys.entries()) {
    const isLast = depth === keys.length - 1;
    const isPlace = Array.isArray(owner) && /^\d+$/.test(key);
    const isOver = sharing.room && state === owner && key === "over";
    const isData = hasParts(owner) && key in owner && typeof owner[key] !== "function";
    if (!isData && !(isLast && (isPlace || isOver))) {
      const has = hasParts(owner) && !Array.isArray(owner) ? Object.keys(owner).join(", ") : jsonOf(owner);
      const where = depth ? pathInWords(path.slice(0, depth)) : "the state";
      throw new OutOfReach(`there is no “${pathInWords(path.slice(0, depth + 1))}”: ${where} has ${has.slice(0, 200)}`);
    }
    if (isLast) return [owner, key];
    owner = owner[key];
  }
}

function stateAt(state, path) {
  const [owner, key] = locateInState(state, path);
  const value = owner[key];
  return jsonOf(value instanceof Set || window.ArrayBuffer.isView(value) ? [...value] : value);
}

/* In place, so that a constant array can be set, and an object keeps the fields that are not named. */
function putInState(state, path, json) {
  const [[owner, key], value] = [locateInState(state, path), JSON.parse(withIds(json))];
  const old = owner[key];
  if (old instanceof Set && Array.isArray(value)) {
    old.clear();
    return value.forEach((each) => old.add(each));
  }
  if (window.ArrayBuffer.isView(old) && Array.isArray(value)) return old.set(value);
  if ((old ?? null) !== null && value !== null && shapeOfValue(old) !== shapeOfValue(value))
    throw new OutOfReach(`“${pathInWords(path)}” is not ${shapeOfValue(value)} but ${jsonOf(old).slice(0, 200)}`);
  if (Array.isArray(old) && value) old.splice(0, old.length, ...value);
  else if (hasParts(old) && value && Object.keys(value).length) Object.assign(old, value);
  else owner[key] = value;
}

function exposedState() {
  if (sharing.room?.state) return sharing.room.state;
  if (sharing.room) throw new OutOfReach("the room's game has not started");
  if (!staging.read) throw new OutOfReach("the page has not called Kit.expose");
  return staging.read();
}

async function changeRoom(change) {
  if (exposedState().over) return { instead: `the game is over already: ${jsonOf(exposedState().over)}` };
  let [ran, failure] = [false, null];
  staging.inRoom = (state) => {
    [ran, staging.inRoom] = [true, null];
    try {
      change(state);
    } catch (error) {
      if (!(error instanceof OutOfReach)) throw error;
      failure = error;
    }
  };
  sharing.room.act(SCENARIO_ACTION);
  await settle();
  if (failure || !ran) throw failure ?? new OutOfReach("the room took no move");
  return {};
}

const STATE_STEPS = {
  /* Steps that follow each other are set together, so the page never draws half a position. */
  async set({ changes }) {
    step(`set ${changes.map(({ path }) => pathInWords(path)).join(", ")}`);
    const putAll = (state) => changes.forEach(({ path, text }) => putInState(state, path, text));
    if (sharing.room) return changeRoom(putAll);
    const state = exposedState();
    const fields = [...new Set(changes.map(({ path }) => path[0]))];
    const valuesIn = (source) => fields.map((field) => stateAt(source, [field]));
    const before = valuesIn(state);
    putAll(state);
    const wanted = valuesIn(state);
    if (typeof staging.write === "function") staging.write(state);
    const after = valuesIn(exposedState());
    const lost = fields.find((_, at) => after[at] === before[at] && after[at] !== wanted[at]);
    if (lost) throw new OutOfReach(`“${lost}” did not change: Kit.expose's second function has to assign it`);
    return {};
  },

  async act({ name, text, amount: seat }) {
    if (!sharing.room) throw new OutOfReach("the page has no Kit.room");
    exposedState();
    const [{ actions = {} }, { players }] = [sharing.rules, sharing.room];
    if (!Object.hasOwn(actions, name))
      throw new OutOfReach(`the room has no such action, only ${Object.keys(actions).join(", ")}`);
    if (!players[seat - 1]) throw new OutOfReach(`the game has only ${players.length} players`);
    step(`player ${seat} does ${name} ${text.slice(0, 40)}`.trim());
    const argument = text ? JSON.parse(withIds(text)) : undefined;
    return changeRoom((state) => actions[name](state, { ...players[seat - 1] }, argument));
  },

  async is({ path, after }) {
    if (after) await wait(after);
    const state = exposedState();
    return { value: withSeats(stateAt(state, path)), state: withSeats(jsonOf(state)).slice(0, 400) };
  },
};

async function tryInState(take, given) {
  // A site whose owner has kept an earlier kit.
  if (window.Kit && !window.Kit.expose && !sharing.room) return { skipped: true };
  try {
    return await take(given);
  } catch (error) {
    const instead = error instanceof OutOfReach ? error.message : `a function given to Kit.expose threw ${error}`;
    return { instead, out_of_reach: true };
  }
}

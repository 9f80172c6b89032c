/* Timers and animation loops that are started again while the last one still runs.
   A loop is an interval, or a callback that keeps scheduling its own code. */

// An old loop may take a moment to notice that its game is over.
const OVERLAP_MS = 1500;
const FRAMES_OF_AN_ANIMATION = 30;
const loopsByCode = new Map();
let runningLoop = null;

function loopFor(callback, kind, hasArguments) {
  const code = codeOf(callback);
  // A loop may also alternate between two callbacks, as one does that waits and then draws.
  const same = [runningLoop, runningLoop?.parent].find((loop) => loop?.code === code);
  if (same && kind !== "setInterval") return same;
  return {
    code,
    kind,
    callback: hasArguments ? null : callback,
    input: runningLoop ? runningLoop.input : currentInput(),
    parent: runningLoop,
    error: new Error(),
    born: clock.now,
    runs: 0,
  };
}

for (const kind of ["setInterval", "setTimeout", "requestAnimationFrame"]) {
  wrap(window, kind, (original, self, [callback, ...rest]) => {
    if (typeof callback !== "function" || guest) return original(callback, ...rest);
    const loop = loopFor(callback, kind, rest.length > 1);
    return original((...args) => runLoop(loop, () => callback.apply(window, args)), ...rest);
  });
}

function runLoop(loop, run) {
  [loop.runBefore, loop.lastRun] = [loop.lastRun, clock.now];
  if (++loop.runs === 2 && loop.input)
    loopsByCode.set(loop.code, [...(loopsByCode.get(loop.code) ?? []).slice(-7), loop]);
  if (loop.runs === FRAMES_OF_AN_ANIMATION && loop.kind === "requestAnimationFrame")
    if (isOwnCall(loop.error)) proposeTrial("pace", "any", { frames: framesOf(loop.error) });
  const alike = (loop.runs > 1 && loopsByCode.get(loop.code)) || [];
  const rivals = alike.filter((other) => other !== loop && clock.now - other.lastRun < 10_000);
  const { strokes } = painting;
  if (rivals.length) noteChanges(changes.takeRecords());
  runningLoop = loop;
  try {
    run();
  } finally {
    runningLoop = null;
  }
  if (!rivals.length) return;
  const records = changes.takeRecords();
  noteChanges(records);
  loop.changed = new Set(records.slice(0, 50).map(({ target }) => target));
  loop.painted = painting.strokes > strokes;
  const older = !loop.reported && rivals.find((other) => isDoubledBy(other, loop, alike));
  if (older) reportDoubled(loop);
}

function isDoubledBy(older, loop, alike) {
  const [first, second] = [older.input, loop.input];
  if (!second || first === second || older.born > loop.born) return false;
  if (older.runBefore <= loop.born || older.lastRun - loop.born < OVERLAP_MS) return false;
  const isTheSame = older.callback && older.callback === loop.callback;
  // Any other press may be meant to add a loop, as buying a helper does in a clicker.
  if (second.role !== "start") {
    const wasTheGames = first.role === "load" || first.role === "start";
    const byKey = first.name && first.name === second.name && loop.kind === "setInterval";
    return isTheSame && !second.hasty && (wasTheGames || byKey);
  }
  if (isTheSame) return true;
  // Closures may each look after something else: one enemy, or one of several stopwatches.
  const isOneOfMany = alike.some((it) => it !== older && it.input === first);
  const isAnothersButton = first.element && first.element !== second.element && isShown(first.element);
  if (isOneOfMany || !older.changed) return false;
  if ([...loop.changed].some((node) => older.changed.has(node))) return true;
  if (isAnothersButton && !RESTARTS.test(second.label)) return false;
  if (older.changed.size || loop.changed.size) return false;
  return older.painted ? loop.painted : !loop.painted && loop.kind === "setInterval" && pictures.has(board());
}

function reportDoubled(loop) {
  loop.reported = true;
  if (!isOwnCall(loop.error)) return;
  const cancel = { setInterval: "clearInterval", setTimeout: "clearTimeout" }[loop.kind];
  const text =
    `After ${described(loop.input)}, another ${loop.kind} loop runs beside the earlier one, so ` +
    `the page speeds up each time. Keep its id and call ${cancel ?? "cancelAnimationFrame"} ` +
    "before starting it again, or start it only once.";
  // A button that sets off an animation again may only be throwing more confetti.
  const weak = loop.input.role === "control" && loop.kind === "requestAnimationFrame";
  tellOnce("fault", { code: "RESTART_DOUBLES", text, weak, frames: framesOf(loop.error) });
}

/* Time stands still until `wait` moves it, so a minute of play takes a moment, and what a page
   does is the same on a slow machine and a fast one. */

const FRAME_MS = 1000 / 60;
const SLICE_MS = 200;
const HEAVY_MS = 300;
const MAX_PENDING_CALLBACKS = 20_000;
const EPOCH = new RealDate().setUTCHours(12, 0, 0, 0) + (guest?.skew ?? 0);

// `work` counts what the page has been made to do. Budgets are set in it, not in seconds.
const clock = { now: guest?.seed ?? 0, reads: 0, work: 0, frames: 0, stopped: false, afterSlice: [] };
// How much longer than its processor time everything takes, on a machine that is busy.
clock.slowdown = 1;
clock.frameMs = FRAME_MS;
const timers = new Map();
let frameRequests = new Map();
let lastId = 0;
let lastBeat = 0;

function readClock() {
  // Reading the clock advances it, so that a busy-wait loop ends.
  clock.now += ++clock.reads < 500 ? 0.001 : 0.25;
  return clock.now;
}

const today = () => Math.floor(EPOCH + readClock());
RealDate.now = today;
performance.now = readClock;
window.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
  construct: (target, args, as) => Reflect.construct(target, args.length ? args : [today()], as),
  apply: () => new RealDate(today()).toString(),
});
Object.defineProperty(BaseAudioContext.prototype, "currentTime", { get: () => clock.now / 1000 });

function schedule(repeats) {
  return (callback, delay, ...args) => {
    const every = Math.max(Number(delay) || 0, 4);
    const run =
      typeof callback === "function"
        ? () => callback.apply(window, args)
        : () => window.eval(String(callback));
    timers.set(++lastId, { run, at: clock.now + every, every: repeats && every });
    return lastId;
  };
}

const later = schedule(false);
Object.assign(window, {
  setTimeout: later,
  setInterval: schedule(true),
  clearTimeout: (id) => void timers.delete(Number(id)),
  clearInterval: (id) => void timers.delete(Number(id)),
  requestIdleCallback: (callback) =>
    later(callback, 50, {
      didTimeout: false,
      timeRemaining: () => Math.max(0, 10 - ++clock.reads / 10),
    }),
  cancelIdleCallback: (id) => void timers.delete(id),
  cancelAnimationFrame: (id) => void (frameRequests.delete(id) || dueFrames.delete(id)),
  requestAnimationFrame(callback) {
    if (typeof callback !== "function") return realFrame(callback);
    frameRequests.set(++lastId, callback);
    return lastId;
  },
});

// Operations that take real time: files, decoding, workers

const underWay = new Set();
let realWaitLeft = 6000;

function waitFor(promise, atMost = 3000) {
  const done = Promise.race([promise, sleep(atMost * clock.slowdown)])
    .catch(() => {})
    .then(() => underWay.delete(done));
  underWay.add(done);
}

const firstOf = (target, ...types) =>
  new Promise((done) => types.forEach((type) => listen(target, type, done)));

for (const [owner, ...names] of [
  [window, "fetch", "createImageBitmap"],
  [Response.prototype, "json", "text", "blob", "arrayBuffer"],
  [BaseAudioContext.prototype, "decodeAudioData"],
]) {
  for (const name of names) {
    wrap(owner, name, (original, self, args) => {
      const promise = Reflect.apply(original, self, args);
      waitFor(promise);
      // A promise of its own, so that a failure that the page ignores still counts as unhandled.
      return promise.then();
    });
  }
}
spy(XMLHttpRequest.prototype, "send", (request) => waitFor(firstOf(request, "loadend")));
spy(Worker.prototype, "postMessage", (worker) => waitFor(firstOf(worker, "message", "error"), 400));
spy(IDBFactory.prototype, "open", () => waitFor(sleep(80)));
spy(IDBDatabase.prototype, "transaction", () => waitFor(sleep(15)));
const imagesAwaited = new Set();
spyOnProperty(HTMLImageElement.prototype, "src", "set", (image, url) => {
  if (!imagesAwaited.has(url) && image.loading !== "lazy")
    waitFor(firstOf(image, "load", "error"), 1000);
  imagesAwaited.add(url);
});
spyOnProperty(HTMLScriptElement.prototype, "src", "set", (script) =>
  waitFor(firstOf(script, "load", "error")),
);

/* The browser paints between ordinary tasks, which is half of what a long play costs. So `sparing`
   moves give way to those only when the page may have one waiting, and otherwise now and then. */
const tasks = { sparing: false, due: false, lastAt: 0 };
const SPARED_MS = 1000;
const channel = new MessageChannel();
const { postMessage: nativePost } = window.MessagePort.prototype;
for (const owner of [window, window.MessagePort.prototype])
  spy(owner, "postMessage", () => (tasks.due = true));
listen(navigation, "navigate", () => (tasks.due = true));

function nextTask() {
  if (tasks.sparing && !tasks.due && !underWay.size && clock.now - tasks.lastAt < SPARED_MS)
    return scheduler.postTask(() => {}, { priority: "user-blocking" });
  Object.assign(tasks, { due: false, lastAt: clock.now });
  return new Promise((go) => {
    channel.port1.onmessage = go;
    nativePost.call(channel.port2, 0);
  });
}

async function settle() {
  await nextTask();
  while (underWay.size && realWaitLeft > 0) {
    const since = realNow();
    await Promise.all(underWay);
    tasks.due = true;
    await nextTask();
    realWaitLeft -= (realNow() - since) / clock.slowdown;
  }
}

/* Observers and scroll events come only with frames that are really painted. */
function painted() {
  clock.work += 100;
  return Promise.race([new Promise((done) => realFrame(() => realTimeout(done))), sleep(1000)]);
}

// Animations. The browser's own timeline is frozen from outside, and its events are late.

const moved = new WeakMap();
const silence = (event) => event.isTrusted && event.stopImmediatePropagation();
for (const type of ["animationend", "animationiteration", "transitionend"])
  listen(window, type, silence);
wrap(Element.prototype, "animate", (original, self, args) => {
  const animation = Reflect.apply(original, self, args);
  listen(animation, "finish", silence);
  return animation;
});

function moveAnimations(ms) {
  for (const animation of document.getAnimations()) {
    const { effect, animationName, transitionProperty: propertyName } = animation;
    if (animation.playState !== "running" || animation.timeline !== document.timeline) continue;
    const { endTime, currentIteration } = effect.getComputedTiming();
    const time = (moved.get(animation) ?? 0) + ms * Math.abs(animation.playbackRate);
    const announce = (Kind, type) =>
      effect.target?.dispatchEvent(new Kind(type, { bubbles: true, animationName, propertyName }));
    clock.work += 0.1;
    moved.set(animation, time < endTime ? time : 0);
    if (time < endTime) {
      animation.currentTime = time;
      const again =
        currentIteration !== null && effect.getComputedTiming().currentIteration > currentIteration;
      if (again && animationName) announce(window.AnimationEvent, "animationiteration");
      continue;
    }
    animation.finish();
    if (animationName) announce(window.AnimationEvent, "animationend");
    else if (propertyName) announce(window.TransitionEvent, "transitionend");
    else animation.dispatchEvent(new Event("finish"));
  }
}

// Moving time

let dueFrames = new Map();

function beat() {
  if (realNow() - lastBeat < 250) return;
  lastBeat = realNow();
  tell("beat");
}

function attempt(callback, ...args) {
  clock.reads = 0;
  const since = realNow();
  try {
    callback(...args);
  } catch (error) {
    clock.work += 20;
    thrown(error);
  }
  // Computation is not counted as work, so a slow callback is charged extra.
  clock.work += realNow() - since > HEAVY_MS * clock.slowdown ? 1500 : 1;
  beat();
}

function runaway(what) {
  tell("fault", { code: "RUNAWAY_MEMORY", text: `The page piles up ${what} without end` });
  clock.stopped = true;
}

async function runUntil(end) {
  while (!clock.stopped) {
    if (timers.size + frameRequests.size > MAX_PENDING_CALLBACKS)
      return runaway("timers or animation frames");
    let [id, timer] = [];
    for (const [eachId, each] of timers)
      if (!timer || each.at < timer.at) [id, timer] = [eachId, each];
    const frameAt = frameRequests.size
      ? (Math.floor(clock.now / clock.frameMs + 1e-6) + 1) * clock.frameMs
      : Infinity;
    const next = Math.min(timer?.at ?? Infinity, frameAt);
    if (next > end) break;
    clock.now = Math.max(clock.now, next);
    if (next === frameAt) {
      [dueFrames, frameRequests] = [frameRequests, new Map()];
      clock.frames += 1;
      for (const callback of dueFrames.values()) attempt(callback, frameAt);
      // Lets promises move on, at a fraction of the cost of a task.
      for (let turn = 0; turn < 4; turn++) await null;
      if (underWay.size) await settle();
    } else {
      if (timer.every) timer.at = clock.now + timer.every;
      else timers.delete(id);
      attempt(timer.run);
      await settle();
    }
    if (clock.now > end) break;
  }
  clock.now = Math.max(clock.now, end);
}

async function wait(ms, slice = SLICE_MS) {
  await settle();
  for (let left = ms; left > 0 && !clock.stopped; left -= slice) {
    const step = Math.min(left, slice);
    await runUntil(clock.now + step);
    moveAnimations(step);
    await settle();
    // Laying out a large page that has changed is most of what it costs.
    if (values.changed) clock.work += document.getElementsByTagName("*").length / 100;
    for (const chore of clock.afterSlice) chore();
    beat();
  }
}

/* The frame loop. It steps 60 times a second on every screen, so that a game which ignores `dt`,
   or moves things as it draws them, is no faster at 120 Hz. */

const STEP_MS = 1000 / 60;
// Time beyond this is dropped, or a slow frame would make the next one slower still.
const MAX_STEPS = 3;
// Browsers round a frame's time, so a step that is due within this much is taken now.
const JITTER_MS = 2;

let frameCallbacks = {};
// Set by a room. A page may count on its state whenever the loop runs.
let roomHasNoGame = false;

function loop(update, draw) {
  frameCallbacks = { update, draw };
  once("loop", () => {
    let last = null;
    let owed = 0;
    requestAnimationFrame(function frame(now) {
      requestAnimationFrame(frame);
      owed = Math.min(owed + (last === null ? STEP_MS : Math.max(now - last, 0)), MAX_STEPS * STEP_MS);
      last = now;
      const steps = Math.floor((owed + JITTER_MS) / STEP_MS);
      if (!steps) return;
      owed -= steps * STEP_MS;
      // Locks on to a screen of nearly 60 Hz, which would otherwise stutter as it drifts past a step.
      if (Math.abs(owed) < JITTER_MS) owed *= 0.9;
      for (let step = 0; step < steps && playing(); step++) call(frameCallbacks.update, STEP_MS / 1000);
      if (!roomHasNoGame) call(frameCallbacks.draw, (steps * STEP_MS) / 1000);
    });
    document.addEventListener("visibilitychange", () => document.hidden && pause());
  });
}

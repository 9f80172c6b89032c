/* The sheet over a game: before it starts, while it is paused, and when it ends. */

const GUARD_MS = 600;
const MAX_GUARD_RENEWALS = 8;

let startGame = null;
let afterOverlay = null;
// Set by a room, which decides when there is play.
let roomIsPlaying = null;

function playing() {
  if (roomIsPlaying === false) return false;
  const overlay = one(".kit-overlay");
  return !overlay || overlay.hidden || getComputedStyle(overlay).display === "none";
}

function hideOverlay() {
  if (roomIsPlaying === false) return;
  one(".kit-scores")?.remove();
  const overlay = one(".kit-overlay");
  if (overlay) overlay.hidden = true;
}

const overlayButton = () => one(".kit-overlay button:not(.kit-sheet *)");

/* A player who is still pressing must not dismiss the result unseen. The button is out of reach
   until the presses stop, and then takes only one that begins on it. */
const guard = { animation: null, renewals: 0, awaitsPress: false };
const isGuarded = () => guard.animation?.playState === "running";

function raiseGuard(renewals) {
  guard.animation?.cancel();
  const animation = overlayButton()?.animate({ pointerEvents: ["none", "none"] }, GUARD_MS);
  Object.assign(guard, { animation, renewals, awaitsPress: true });
}

function wireGuard(button) {
  const renew = () => isGuarded() && guard.renewals > 0 && raiseGuard(guard.renewals - 1);
  // Each touch begins with this event. One for presses would make the sheet look like a control.
  one(".kit-overlay").addEventListener("pointerover", (event) => event.buttons && renew());
  button.addEventListener("pointerdown", () => (guard.awaitsPress = false));
  button.addEventListener("keydown", (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    if (isGuarded() || event.repeat) event.preventDefault();
    else guard.awaitsPress = false;
    if (!event.repeat) renew();
  });
  // Firefox presses a button when the space bar comes up, wherever it went down.
  button.addEventListener("keyup", (event) => guard.awaitsPress && event.preventDefault());
}

function wireOverlay() {
  const button = overlayButton();
  if (!button) return;
  once("overlay", () => {
    wireGuard(button);
    button.addEventListener("click", (event) => {
      // Screen readers and scripts click with no press before it.
      if (guard.awaitsPress && event.detail && event.pointerType) return;
      const next = afterOverlay ?? startGame;
      afterOverlay = null;
      unlockSound();
      button.blur();
      hideOverlay();
      call(next);
    });
  });
}

function onStart(callback) {
  startGame = callback;
  wireOverlay();
}

function showOverlay(title = "", message = "", label = say("kit.again"), onPress = null) {
  const overlay = one(".kit-overlay");
  if (!overlay || roomIsPlaying === false) return;
  // A room's overlay needs no button, and without one it would cover the game for good.
  if (roomIsPlaying && !overlay.querySelector("button")) return notify(`${title} ${message}`.trim());
  for (const [tag, words] of [["h2", title], ["p", message], ["button", label]]) {
    const part = overlay.querySelector(tag);
    if (part) part.textContent = words;
  }
  afterOverlay = onPress;
  wireOverlay();
  if (playing()) raiseGuard(MAX_GUARD_RENEWALS);
  overlay.classList.add("kit-arriving");
  overlay.hidden = false;
  overlay.querySelector("button")?.focus({ preventScroll: true });
}

function pause() {
  if (!playing() || roomIsPlaying) return;
  one(".kit-scores")?.remove();
  showOverlay(say("kit.paused"), "", say("kit.resume"), () => {});
  guard.animation?.cancel();
}

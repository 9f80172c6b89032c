/* Kit.score: the leaderboard. */

// A page may show its overlay a moment after the run has ended.
const OVERLAY_PATIENCE_MS = 2500;
const SCORE_PAUSE_MS = 250;
let isScoring = false;
let nextScore = null;

function score(value, options) {
  const message = { t: "score", value: Number(value), lowest: Boolean(options?.lowest) };
  if (value === null || !Number.isFinite(message.value)) {
    return reportError(new TypeError(`Kit.score needs a number, and got ${value}`));
  }
  const unit = [...String(options?.unit ?? "")].slice(0, 10).join("");
  const isBeaten = nextScore?.lowest === message.lowest && (message.lowest ? nextScore.value < message.value : nextScore.value > message.value);
  if (!isBeaten) nextScore = { ...message, unit };
  if (!isScoring) sendScore();
}

/* A page may report on every frame. So one is sent at a time, and only the best waits its turn. */
function sendScore() {
  const message = nextScore;
  nextScore = null;
  isScoring = Boolean(message);
  if (message) request(message, { patient: true }).then(() => setTimeout(sendScore, SCORE_PAUSE_MS));
}

onMessage.scores = ({ scores, count }) => {
  const shown = ({ value, unit = "" }) => `${value.toLocaleString(undefined, { maximumFractionDigits: 3 })} ${unit.trim()}`.trim();
  const rows = scores.map(({ by, place, ...result }) =>
    element("li", by.id === me().id ? "kit-mine" : "", element("span", "", `${place}.`), nameTag(person(by)), shown(result)),
  );
  const board = element("div", "kit-scores", element("ol", "", ...rows), aloneNote());
  board.setAttribute("aria-label", say("kit.leaderboard"));
  one(".kit-scores")?.remove();
  const overlay = overlayForSheets();
  if (overlay.matches(".kit-own") && roomIsPlaying === null) {
    const close = button(say("kit.close"), () => overlay.remove(), "kit-main");
    overlay.hidden = false;
    overlay.replaceChildren(element("div", "kit-sheet", element("h2", "", say("kit.leaderboard"))), board);
    return overlay.append(element("div", "kit-sheet", close));
  }
  overlay.insertBefore(board, overlay.querySelector(":scope > :is(button, :has(button)):not(.kit-sheet)"));
  const own = scores.find(({ by }) => by.id === me().id);
  if (!own || !playing()) return;
  setTimeout(() => {
    if (board.isConnected && playing()) notify(say("kit.your_place", { best: shown(own), place: own.place, count }));
  }, OVERLAY_PATIENCE_MS);
};

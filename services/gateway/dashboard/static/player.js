// The frame beside the conversation.

const $ = (id) => document.getElementById(id);
// It keeps its own origin, which is not ours, so that games can save a score. It can open no
// window and cannot navigate ours.
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-modals allow-pointer-lock allow-downloads";

// The least that a page is laid out in, upright or on its side. A smaller frame shows it scaled.
const [LEAST_WIDTH, LEAST_HEIGHT] = [360, 640];

let playing = null;
let latest = null;

const revision = (turn) => (turn ? `${turn.id} ${turn.dataset.finished}` : null);

function turnTo(side) {
  $("office").dataset.showing = side;
}

function show(turn) {
  playing = revision(turn);
  $("screen").querySelector("iframe")?.remove();
  $("no-page").hidden = Boolean(turn);
  $("page-tools").hidden = $("to-page").hidden = !turn;
  $("page-draft").hidden = !turn?.classList.contains("waiting");
  $("page-title").textContent = turn?.dataset.title ?? "The page";
  if (!turn) return turnTo("chat");
  const frame = document.createElement("iframe");
  frame.sandbox = SANDBOX;
  frame.allow = "autoplay; fullscreen";
  frame.title = turn.dataset.title;
  frame.src = $("page-link").href = turn.dataset.playsAt;
  $("screen").append(frame);
}

/** The job whose page the person has picked out, rather than the latest. */
export const picked = () => (playing && playing !== latest ? playing.split(" ")[0].replace("turn-", "") : null);

/** Plays the page that was finished last, unless the person has picked another since. */
export function playLatest() {
  const turns = [...document.querySelectorAll("[data-plays-at]")];
  const last = turns.sort((a, b) => a.dataset.finished - b.dataset.finished).at(-1);
  if (revision(last) !== latest || (playing && !turns.map(revision).includes(playing))) show(last);
  latest = revision(last);
}

/** Always afresh, because we cannot see whether the frame has followed a link away. */
function play(turn) {
  if (turn) show(turn);
  turnTo("page");
  const frame = $("screen").querySelector("iframe");
  frame.focus();
  // The document that had the focus is replaced by the page.
  frame.onload = () => document.activeElement === frame && frame.contentWindow.focus();
}

let room;
new ResizeObserver(([{ contentRect, target }]) => {
  // A phone's keyboard takes height, and must not shrink the form that is being filled in.
  const isLower = contentRect.width === room?.width && contentRect.height < room.height;
  if (isLower && target.contains(document.activeElement)) return;
  room = contentRect;
  const fit = (width, height) => Math.min(1, contentRect.width / width, contentRect.height / height);
  target.style.setProperty("--scale", Math.max(fit(LEAST_WIDTH, LEAST_HEIGHT), fit(LEAST_HEIGHT, LEAST_WIDTH)) || 1);
}).observe($("screen"));

$("turns").addEventListener("click", ({ target }) => {
  if (target.closest("[data-play]")) play(target.closest(".turn"));
});
$("to-page").addEventListener("click", () => play());
$("to-chat").addEventListener("click", () => {
  turnTo("chat");
  $("to-page").focus();
});
$("restart").addEventListener("click", () => {
  const frame = $("screen").querySelector("iframe");
  frame.replaceWith(frame.cloneNode());
});

import { attach, attached, encoded } from "./attaching.js";
import { load, place } from "./parts.js";
import { picked, playLatest } from "./player.js";
import { follow, request, toast } from "./shell.js";

const $ = (id) => document.getElementById(id);
const NAME = /^ask-[0-9a-f]{16}$/;
const MORE_TURNS = Number($("earlier").dataset.turns);
const [text, scroller, turns] = [$("text"), $("scroller"), $("turns")];

// Not randomUUID, which a page on plain HTTP does not have.
const randomKey = () =>
  [...crypto.getRandomValues(new Uint8Array(8))].map((n) => n.toString(16).padStart(2, "0")).join("");

// A browser may refuse storage. Then only the address remembers the conversation.
// The tab's own copy comes first, because other tabs write over the shared one.
function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name) ?? localStorage.getItem(name));
  } catch {
    return null;
  }
}

function remember(name, value) {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(name, JSON.stringify(value));
  } catch {}
}

let conversation, shown, stopFollowing, working, correctable;
// Aborts the request that is on its way.
let sending = null;
// False while the person has scrolled back to read.
let atEnd = true;
let lastTop = 0;
// It has a `key` once it was sent and got no answer. The key makes sending it again harmless.
let draft = recall("draft") ?? { text: "" };

function keep(changed) {
  draft = changed;
  remember("draft", draft);
  if (text.value !== draft.text) text.value = draft.text;
  text.style.height = "";
  text.style.height = `${text.scrollHeight + 2}px`;
  showButtons();
}

function clear() {
  attach([]);
  keep({ text: "" });
}

const hasWords = () => Boolean(draft.text.trim() || attached.length);
// Whether it became a turn, and only the answer was lost.
const hasArrived = () => [...turns.children].some((turn) => turn.dataset.key === draft.key);

/** Stop takes the place of Send, until there is a correction to send to a build. */
function showButtons() {
  const stops = Boolean(working) && !(correctable && hasWords());
  const hadFocus = [$("send"), $("stop")].includes(document.activeElement);
  $("stop").dataset.job = working;
  $("stop").hidden = !stops;
  $("send").hidden = stops;
  if (hadFocus) $(stops ? "stop" : "send").focus();
  text.placeholder = correctable ? "Add to it…" : "Ask for a page…";
}

function keepAtEnd() {
  if (atEnd && turns.childElementCount) scroller.scrollTop = scroller.scrollHeight;
}

function open(name) {
  atEnd = true;
  conversation = name;
  remember("conversation", name);
  history.replaceState(null, "", `/?conversation=${name}`);
  shown = MORE_TURNS;
  show({ turns: { order: [], changed: {} }, working: null, earlier: false });
  $("welcome").hidden = true;
  watch();
}

function watch() {
  stopFollowing?.();
  stopFollowing = follow(`/ask/${conversation}/stream?turns=${shown}`, show);
}

function show(thread) {
  place(turns, thread.turns);
  $("welcome").hidden = turns.childElementCount > 0;
  $("earlier").hidden = !thread.earlier;
  keepAtEnd();

  if (thread.working !== working) {
    // A retry or a confirmation can set an earlier turn going.
    $(`turn-${thread.working}`)?.scrollIntoView({ block: "nearest" });
    const reply = $(`turn-${working}`)?.querySelector(".reply");
    $("announcer").textContent = reply?.textContent ?? (thread.working ? "Working on it." : "");
  }
  ({ working, correctable } = thread);
  if (!sending && hasArrived()) clear();
  showButtons();
  for (const button of turns.querySelectorAll("[data-action]")) button.disabled = Boolean(working);
  playLatest();
}

/** What does not get through stays in the box. Only the person sends it again. */
async function send() {
  if (sending || !hasWords()) return;
  keep({ ...draft, key: draft.key ?? randomKey() });
  const { signal } = (sending = new AbortController());
  const [address, said] = [`/ask/${conversation}`, { ...draft, on_show: picked() }];
  text.readOnly = true;
  $("pending").hidden = false;
  try {
    const body = JSON.stringify({ ...said, files: await Promise.all(attached.map(encoded)) });
    await request(address, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
    clear();
    atEnd = true;
    keepAtEnd();
  } catch (error) {
    // Without a refusal it may have arrived, so it keeps its key.
    if (error.status < 500) keep({ text: draft.text });
    if (hasArrived()) clear();
    else if (!signal.aborted) toast(error.status < 500 ? error.message : `${error.message} Your request stays in the box.`);
  }
  sending = null;
  text.readOnly = false;
  $("pending").hidden = true;
}

scroller.addEventListener("scroll", () => {
  const below = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  atEnd = below < 40 || (atEnd && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
});
// A phone's keyboard takes half of the height.
new ResizeObserver(keepAtEnd).observe(scroller);
text.addEventListener("input", () => keep({ text: text.value }));
$("tray").addEventListener("change", () => keep({ text: text.value }));
$("cancel").addEventListener("click", () => {
  sending?.abort();
  text.focus();
});
text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  send();
});
$("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  send();
});
$("welcome").addEventListener("click", async ({ target }) => {
  const said = target.closest("[data-say]")?.dataset.say;
  if (!said || sending) return;
  const unsent = draft.text;
  keep({ text: said });
  await send();
  if (unsent) keep({ text: unsent });
  scroller.focus();
});
$("new").addEventListener("click", () => {
  open(`ask-${randomKey()}`);
  if (!sending) keep({ text: draft.text });
  text.focus();
});
$("earlier").addEventListener("click", () => {
  shown += MORE_TURNS;
  watch();
});
turns.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-diff]");
  if (!button) return;
  const box = button.closest(".turn").querySelector("[data-from]");
  box.hidden = !box.hidden;
  button.ariaExpanded = !box.hidden;
  await load(box);
  box.scrollIntoView({ block: "nearest" });
});

const names = [new URLSearchParams(location.search).get("conversation"), recall("conversation")];
open(names.find((name) => NAME.test(name)) ?? `ask-${randomKey()}`);
// What was typed before this script ran comes first.
keep(text.value && text.value !== draft.text ? { text: text.value } : draft);
if (matchMedia("(pointer: fine)").matches) text.focus();

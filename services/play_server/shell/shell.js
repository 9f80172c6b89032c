/* Holds the ticket and the socket, and passes messages between the server and the framed page.
   It stores nothing: the ticket stays in the address, and the page's saved values on the server. */
"use strict";

const CLOSED_FOR_GOOD = 4401;
const PING_MS = 3000;
// A phone that changes network keeps a dead socket open for minutes.
const SILENCE_MS = 12000;
const MAX_PAUSE_MS = 3000;
const SAVE_EVERY_MS = 500;
// More than the server carries out, and fewer than make it close the socket.
const REQUESTS_A_SECOND = 50;
const REQUESTS_AT_ONCE = 100;

const one = (selector) => document.querySelector(selector);
let socket, frame, version;
let welcomed = false;
let failures = 0;
let heardAt = 0;
// The values that the page has, and the keys that the server has yet to confirm, each with the
// ref that it was last sent under.
let saved;
const unsaved = new Map();
let saves = 0;
let saveTimer = 0;
let hasReloaded = false;
let allowance = REQUESTS_AT_ONCE;
let askedAt = 0;

const tellPage = (messages) => hasReloaded || frame?.contentWindow.postMessage(messages, "*");

function connect() {
  const address = new URL("socket", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  socket = new WebSocket(address);
  heardAt = Date.now();
  socket.onopen = () => socket.send(JSON.stringify({ ticket: location.hash.slice(1), version }));
  let parts = "";
  socket.onmessage = ({ data }) => {
    heardAt = Date.now();
    // A long batch comes in parts, each after a mark that says whether more follow.
    if (data[0] === "+") return void (parts += data.slice(1));
    const batch = parts ? parts + data.slice(1) : data;
    parts = "";
    tellPage(JSON.parse(batch).filter(isForThePage));
  };
  socket.onclose = lose;
}

function isForThePage(message) {
  if (message.t === "welcome") welcome(message);
  else if (message.t === "updated") one("#updated").hidden = false;
  else if (message.t === "saved") savedElsewhere(Object.entries(message.values));
  else if (message.ref?.startsWith("save-")) saveAnswered(message);
  else return message.t !== "pong";
}

/* A page that floods is refused here, as the server would, and keeps its connection. */
function sendForPage(text) {
  const { ref } = JSON.parse(text);
  if (!ref) return socket.send(text);
  const now = performance.now();
  allowance = Math.min(allowance + ((now - askedAt) / 1000) * REQUESTS_A_SECOND, REQUESTS_AT_ONCE);
  askedAt = now;
  if (allowance < 1) return tellPage([{ t: "refused", ref, why: document.body.dataset.tooFast, later: true }]);
  allowance -= 1;
  socket.send(text);
}

function sendSave() {
  const keys = [...unsaved.keys()].filter((key) => !unsaved.get(key));
  if (!welcomed || !keys.length) return;
  const ref = `save-${++saves}`;
  for (const key of keys) unsaved.set(key, ref);
  const values = Object.fromEntries(keys.map((key) => [key, saved.get(key) ?? null]));
  socket.send(JSON.stringify({ t: "save", ref, values }));
}

/* At once, and then twice a second at most. */
function keepSaving() {
  sendSave();
  saveTimer = unsaved.size ? setTimeout(keepSaving, SAVE_EVERY_MS) : 0;
}

/* Null stands for a key that was removed. */
function remember(changes) {
  for (const [key, value] of changes) value === null ? saved.delete(key) : saved.set(key, value);
}

function save(values) {
  remember(Object.entries(values));
  for (const key of Object.keys(values)) unsaved.set(key, null);
  if (!saveTimer) keepSaving();
}

function saveAnswered({ ref, later }) {
  for (const [key, sentAs] of unsaved) if (sentAs === ref) later ? unsaved.set(key, null) : unsaved.delete(key);
  if (hasReloaded && !unsaved.size) location.reload();
}

/* In another of the person's tabs. What this one has yet to save is newer. */
function savedElsewhere(changes) {
  const news = changes.filter(([key]) => !unsaved.has(key));
  remember(news);
  tellPage([{ t: "saved", values: Object.fromEntries(news) }]);
}

/* A page that reloads itself may be a newer version, and starts with the saved values of its first
   load. So it is no longer heard, and the shell starts afresh once the last save is safe. */
function startAfresh() {
  hasReloaded = true;
  if (unsaved.size) sendSave();
  else location.reload();
}

function welcome(message) {
  welcomed = true;
  failures = 0;
  version ??= message.version;
  one("#name").textContent = message.me.name;
  one("#away").hidden = one("#status").hidden = true;
  one("header").hidden = false;
  if (frame) {
    savedElsewhere([...[...saved.keys()].map((key) => [key, null]), ...Object.entries(message.saved)]);
    return tellPage([{ t: "connected" }]);
  }
  saved = new Map(Object.entries(message.saved));
  frame = one("template").content.firstElementChild.cloneNode();
  // The one way to give a sandboxed page something before its first script runs.
  frame.name = JSON.stringify({ me: message.me, saved: message.saved });
  frame.src = message.frame;
  frame.onload = () => frame.focus();
  one("main").append(frame);
}

function lose({ code, reason }) {
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
  welcomed = false;
  for (const key of unsaved.keys()) unsaved.set(key, null);
  if (code === CLOSED_FOR_GOOD) {
    frame?.remove();
    frame = null;
    one("#status").textContent = reason;
    one("#status").hidden = false;
    one("header").hidden = true;
    return;
  }
  one("#away").hidden = false;
  tellPage([{ t: "disconnected" }]);
  setTimeout(connect, Math.min(150 * 2 ** failures++, MAX_PAUSE_MS) * (0.5 + Math.random() / 2));
}

/* The page chooses a link's address, and could put what it knows in it. So a person has to agree. */
function offerLink(href) {
  const url = new URL(href);
  if (!/^https?:$/.test(url.protocol)) return;
  const framed = new URL(frame.src).href.match(/^(.*\/)\.play\/frame\/[^/]+\//);
  const isOnSite = url.href.startsWith(framed[0]);
  const address = isOnSite ? framed[1] + url.href.slice(framed[0].length) : url.href;
  if (address === framed[1] || address === `${framed[1]}index.html`) return location.assign(address);
  Object.assign(one("#leaving a"), { href: address, textContent: address.slice(0, 120) });
  one("#leaving").hidden = false;
}

addEventListener("message", ({ source, data }) => {
  if (!frame || source !== frame.contentWindow || hasReloaded) return;
  if (data.t === "loaded") {
    if (frame.dataset.loaded) return startAfresh();
    frame.dataset.loaded = true;
    if (welcomed) tellPage([{ t: "connected" }]);
  } else if (data.t === "title") document.title = frame.title = one("h1").textContent = data.title || document.title;
  else if (data.t === "save") save(data.values);
  else if (data.t === "link") offerLink(data.href);
  else if (data.t === "send" && welcomed) sendForPage(String(data.text));
});

setInterval(() => {
  if (!socket) return;
  if (Date.now() - heardAt > SILENCE_MS && !document.hidden) lose({});
  else if (welcomed) socket.send('{"t":"ping"}');
}, PING_MS);

one("#report").onclick = () => (one("#about").hidden = false);
one("#updated button").onclick = () => location.reload();
for (const id of ["#about", "#leaving"]) one(`${id} button`).onclick = () => (one(id).hidden = true);
for (const leaving of ["beforeunload", "pagehide", "visibilitychange"]) addEventListener(leaving, sendSave);
addEventListener("hashchange", () => location.reload());
connect();

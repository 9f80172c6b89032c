// What every view's script uses. Markup comes only from the server's templates, which escape.

const TOAST_MS = 8000;
const RECONNECT_MS = 1000;
const UNREACHABLE = "Sportello isn't answering. Is it still running?";
const SIGNED_OUT = "You are signed out. Reload the page to sign in.";

/** The answer's JSON. Throws an Error fit to show, with a `status` if the server answered. */
export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  const body = await response.json().catch(() => null);
  if (response.ok) return body;
  const detail = response.status === 401 ? SIGNED_OUT : body?.detail;
  throw Object.assign(new Error(detail ?? `Sportello answered ${response.status}.`), { status: response.status });
}

export function post(url, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(url, { method: "POST", headers, body: JSON.stringify(body) });
}

let toastTimer;
export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), TOAST_MS);
}

/** Elements from HTML that one of our templates rendered. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  showTimes(template.content);
  return template.content;
}

/**
 * Hands each message of an event stream to `receive`, and resumes after the last one if the line
 * drops. A hidden tab hangs up, because a browser allows only six connections to a server.
 * Returns a function that ends it.
 */
export function follow(url, receive, after = "") {
  let source, timer, ended;
  const hangUp = () => {
    clearTimeout(timer);
    source?.close();
  };
  const connect = () => {
    hangUp();
    if (document.hidden) return;
    const address = new URL(url, location.href);
    if (after) address.searchParams.set("after", after);
    source = new EventSource(address);
    source.onopen = hideBanners;
    source.onmessage = (message) => {
      after = message.lastEventId;
      receive(JSON.parse(message.data), after);
    };
    // EventSource's own reconnecting gives up for good on a 503.
    source.onerror = () => {
      hangUp();
      timer = setTimeout(() => {
        explainSilence().then(() => ended || connect());
      }, RECONNECT_MS);
    };
  };
  document.addEventListener("visibilitychange", connect);
  connect();
  return () => {
    ended = true;
    document.removeEventListener("visibilitychange", connect);
    hangUp();
  };
}

/** Shows why nothing is arriving. An event stream does not tell why it was refused. */
export async function explainSilence() {
  const answer = await fetch("/static/icon.svg", { method: "HEAD" }).catch(() => null);
  const signedOut = answer?.status === 401;
  document.getElementById("signed-out").hidden = !signedOut;
  document.getElementById("offline").hidden = signedOut;
}

export function hideBanners() {
  for (const id of ["offline", "signed-out"]) document.getElementById(id).hidden = true;
}

function ago(moment) {
  const minutes = Math.floor((Date.now() - moment) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return moment.toLocaleDateString(undefined, { day: "numeric", month: "short" });
}

export function showTimes(root = document) {
  for (const time of root.querySelectorAll("time[data-style]")) {
    const moment = new Date(time.dateTime);
    time.title = moment.toLocaleString();
    time.textContent = time.dataset.style === "ago" ? ago(moment) : moment.toTimeString().slice(0, 8);
  }
}

showTimes();
setInterval(showTimes, 30_000);

// A page that was opened while Sportello started would otherwise warn for ever.
const warning = document.getElementById("stopped-services");
if (warning) {
  const timer = setInterval(async () => {
    const health = await fetch("/healthz").then((response) => response.json()).catch(() => null);
    if (!health || Object.values(health.services).includes(false)) return;
    warning.remove();
    clearInterval(timer);
  }, 3000);
}

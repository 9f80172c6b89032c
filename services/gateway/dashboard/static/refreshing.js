// Keeps a page current by fetching it again, and replacing the [data-live] parts that differ.

import { explainSilence, hideBanners, parse } from "./shell.js";

let latest = 0;

export async function refresh() {
  const mine = ++latest;
  const html = await fetch(location.href)
    .then((response) => (response.ok ? response.text() : null))
    .catch(() => null);
  if (mine !== latest) return;
  if (html === null) return explainSilence();
  hideBanners();
  const focused = document.activeElement;
  for (const fresh of parse(html).querySelectorAll("[data-live]")) {
    const old = document.getElementById(fresh.id);
    if (old) update(old, fresh);
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

/** Leaves alone what is the same, so that pictures don't blink and a press is not lost. */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  if (before.length === after.length && old.cloneNode().isEqualNode(fresh.cloneNode())) {
    before.forEach((child, index) => update(child, after[index]));
  } else {
    old.replaceWith(fresh);
  }
}

export function refreshEvery(milliseconds, wanted = () => true) {
  setTimeout(async () => {
    if (!document.hidden && wanted()) await refresh();
    refreshEvery(milliseconds, wanted);
  }, milliseconds);
}

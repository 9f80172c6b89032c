// Keeping rendered parts up to date, and the buttons and details that jobs have wherever they show.

import { parse, post, request, toast } from "./shell.js";

/** Makes `list` hold the parts in `order`, touching only those that have changed. */
export function place(list, changes) {
  if (!changes) return;
  const { order, changed } = changes;
  for (const child of [...list.children]) if (!order.includes(child.id)) child.remove();
  order.forEach((key, index) => {
    let element = document.getElementById(key);
    const fresh = key in changed && parse(changed[key]).firstElementChild;
    if (fresh && fresh.dataset.version !== element?.dataset.version) {
      if (element) replace(element, fresh);
      element = fresh;
    }
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
  });
  fillIn();
}

function replace(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  // What has been opened stays open, with what it has loaded.
  for (const opened of old.querySelectorAll("details[id][open]")) {
    fresh.querySelector(`#${opened.id}`)?.replaceWith(opened);
  }
  old.replaceWith(fresh);
  if (!focused) return;
  const twins = [...fresh.querySelectorAll("a, button, summary")];
  const twin = twins.find((element) => element.textContent === focused.textContent);
  (twin ?? fresh).focus({ preventScroll: true });
}

/** Fills an element from the address in its `data-from`, once. */
export async function load(box) {
  if (!box || box.dataset.loaded) return;
  box.dataset.loaded = "yes";
  try {
    box.replaceChildren(parse((await request(box.dataset.from)).html));
  } catch (error) {
    box.textContent = error.message;
    delete box.dataset.loaded;
  }
}

function fillIn() {
  document.querySelectorAll("[data-at-once]").forEach(load);
  tick();
}

function tick() {
  for (const clock of document.querySelectorAll("[data-since]")) {
    const seconds = Math.max(0, Math.floor((Date.now() - new Date(clock.dataset.since)) / 1000));
    clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  }
}

let pressing = false;
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-action]");
  // The second half of a double click would land on whatever button had taken the place.
  if (!button || pressing || event.detail > 1) return;
  const { action, job, seenAt } = button.dataset;
  pressing = true;
  try {
    const detail = await post(`/jobs/${job}/${action}`, { seen_at: seenAt });
    document.dispatchEvent(new CustomEvent("pressed", { detail }));
  } catch (error) {
    toast(error.message);
  }
  pressing = false;
});

// A toggle does not bubble, so it is caught on its way down.
document.addEventListener("toggle", (event) => load(event.target.querySelector("[data-from]")), true);

fillIn();
setInterval(tick, 1000);

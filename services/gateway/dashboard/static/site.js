import { refresh, refreshEvery } from "./refreshing.js";
import { post, toast } from "./shell.js";

const sending = new WeakSet();

/** An answer that names a job or a conversation leads there. */
async function send(control, fields = {}) {
  if (sending.has(control)) return;
  sending.add(control);
  try {
    const job = await post(control.dataset.post, { path: control.dataset.path, ...fields });
    if (job?.conversation) location.assign(`/?conversation=${job.conversation}`);
    else if (job) location.assign(`/jobs/${job.id}`);
    else await refresh();
  } catch (error) {
    toast(error.message);
  }
  sending.delete(control);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-post]");
  // The second half of a double click would land on whatever button had taken the place.
  if (!button || event.detail > 1) return;
  const { page, version, confirm: question } = button.dataset;
  if (!question || confirm(question)) send(button, { page, version });
});

document.querySelector("form[data-post]")?.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.target, { text: event.target.elements.text.value });
});

refreshEvery(1000, () => document.querySelector("[data-busy]"));

import { place } from "./parts.js";
import { follow } from "./shell.js";

const id = document.getElementById("job").dataset.job;

follow(`/jobs/${id}/stream${location.search}`, (lists) => {
  for (const [name, changes] of Object.entries(lists)) place(document.getElementById(name), changes);
});

// An undo is a job of its own.
document.addEventListener("pressed", ({ detail }) => {
  if (detail.id !== id) location.assign(`/jobs/${detail.id}`);
});

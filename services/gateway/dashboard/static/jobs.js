import { place } from "./parts.js";
import { follow } from "./shell.js";

const TYPING_MS = 200;
const filters = document.getElementById("filters");
const rows = document.getElementById("rows");

const watch = () => follow(`/jobs/stream${location.search}`, (changes) => place(rows, changes));
let stop = watch();
let timer;

function filter() {
  const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  history.replaceState(null, "", `/jobs?${query}`);
  stop();
  stop = watch();
}

filters.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(filter, TYPING_MS);
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  filter();
});

import { follow, parse } from "./shell.js";

const LINES_KEPT = 500;
const pause = document.getElementById("pause");
let cursor = document.getElementById("monitors").dataset.cursor;

function show(panels, reached) {
  cursor = reached;
  for (const [name, html] of Object.entries(panels)) {
    const lines = document.getElementById(name);
    lines.prepend(parse(html));
    while (lines.childElementCount > LINES_KEPT) lines.lastElementChild.remove();
  }
}

let stop = follow("/live/stream", show, cursor);

pause.addEventListener("click", () => {
  stop?.();
  stop = stop ? null : follow("/live/stream", show, cursor);
  pause.textContent = stop ? "Pause" : "Resume";
  pause.classList.toggle("primary", !stop);
});

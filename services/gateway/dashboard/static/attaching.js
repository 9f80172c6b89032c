// The files that go with the next request: picked, pasted or dropped. The server says what each is.

import { toast } from "./shell.js";

const $ = (id) => document.getElementById(id);
const [MOST_FILES, MOST_BYTES] = ["mostFiles", "mostBytes"].map((name) => Number($("picker").dataset[name]));

export let attached = [];

export function attach(files) {
  attached = files;
  $("tray").replaceChildren(...files.map(chip));
  $("tray").dispatchEvent(new Event("change"));
}

function chip(file) {
  const item = document.createElement("li");
  const button = item.appendChild(document.createElement("button"));
  Object.assign(button, { type: "button", className: "small", ariaLabel: `Remove ${file.name}` });
  button.appendChild(document.createElement("span")).textContent = file.name;
  button.addEventListener("click", () => {
    if ($("text").readOnly) return;
    attach(attached.filter((other) => other !== file));
    $("attach").focus();
  });
  return item;
}

function add(files) {
  if ($("text").readOnly) return;
  const big = files.find((file) => file.size > MOST_BYTES);
  if (big) toast(`${big.name} is too big: a file can be ${MOST_BYTES / 2 ** 20} MB at most.`);
  else if (attached.length + files.length > MOST_FILES) toast(`A request can have ${MOST_FILES} files at most.`);
  else attach([...attached, ...files]);
}

/** A file as the server takes it, with its content in base64. */
export const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(";base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Attach it again.`));
    reader.readAsDataURL(file);
  });

$("attach").addEventListener("click", () => $("picker").click());
$("picker").addEventListener("change", ({ target }) => {
  add([...target.files]);
  target.value = "";
});
document.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  // Office programs copy a picture of the text along with it.
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  add([...files]);
});
document.addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  add([...event.dataTransfer.files]);
});

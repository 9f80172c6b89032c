/* What goes wrong while the page runs: errors, Phaser's warnings, NaN and the like, memory. */

const MAX_HEAP_BYTES = 400e6;
const MAX_ELEMENTS = 60_000;
const BAD_VALUE = /\bNaN|NaN\b|\bundefined|undefined\b|\[object Object\]/;
// Thrown to get out of a page that asks the same question for ever.
const ENOUGH = new Error("The visitor has left");

const told = new Set();
function tellOnce(kind, facts, place) {
  const key = stringify([kind, facts.code, facts.text, place]);
  if (told.size < 200 && !told.has(key)) tell(kind, facts);
  told.add(key);
}

const framesOf = (error) =>
  [...String(error?.stack).matchAll(/(https:[^\s()]+?):(\d+):\d+/g)].map(([, url, line]) => [
    url,
    Number(line),
  ]);
Error.stackTraceLimit = 30;

function thrown(error, text = String(error), ...places) {
  if (error === ENOUGH) return;
  const frames = [...framesOf(error), ...places];
  // A script that does not parse has not begun to run. Bad JSON, selectors, colours and patterns
  // throw an error of the same name from a line that has.
  const neverRan = !framesOf(error).length || /has already been declared/.test(text);
  const isOfAScript = text.startsWith("SyntaxError") && !(error instanceof DOMException);
  const code = isOfAScript && neverRan ? "SYNTAX_ERROR" : "JS_ERROR";
  if (!fromPhaser(text, frames)) tellOnce("fault", { code, text, frames });
}

function onError({ error, message, filename, lineno }) {
  if (message === undefined || /^ResizeObserver loop/.test(message)) return;
  // A cross-origin script's error is muted here, so the checker takes it from DevTools.
  if (message === "Script error.") return tell("muted");
  thrown(
    error,
    message.replace(/^Uncaught |Failed to execute 'dispatchEvent' on 'EventTarget': /g, ""),
    [filename, lineno],
  );
}

function onRejection({ reason }) {
  if (reason === ENOUGH) return;
  // A headless browser has no camera, speakers, codecs or share sheet to grant.
  const ofTheDevice =
    /^(NotAllowed|NotFound|NotSupported|NotReadable|Abort|WrongDocument)Error$/.test(
      reason?.name,
    ) && !/node/i.test(reason.message);
  tellOnce("fault", {
    code: ofTheDevice ? "NOT_CHECKED" : "UNHANDLED_REJECTION",
    lacks_device: ofTheDevice && /^Not(Allowed|Found|Readable)/.test(reason.name),
    text: String(reason),
    frames: framesOf(reason),
  });
}

/* Called repeatedly, because `document.open()` takes every listener away. */
function watchErrors() {
  if (!document.documentElement && clock.now > 1) document.close();
  listen(window, "error", onError);
  listen(window, "unhandledrejection", onRejection);
}
watchErrors();

// Phaser

const PHASER_SAYS = {
  Texture: /^(?:Texture (?:key )?"(.+)" not found|No texture found matching key: (.+))/,
  Frame:
    /^(?:Texture ".+" has no frame "(.+)"|Texture\.frame missing: (.+)|Frame "(.+)" not found in texture)/,
  Animation: /^Missing animation: (.+)/,
  Audio: /(?:Audio key "(.+)" (?:not found in|missing from) cache|audio asset with key "(.+?)")/,
  Scene: /^Scene (?:key not found|not found for key): (.+)/,
};

function missing(kind, key, frames = framesOf(new Error())) {
  tellOnce("fault", {
    code: `${kind.toUpperCase()}_NOT_FOUND`,
    text: `${kind} '${key}' not found`,
    frames,
  });
}

function fromPhaser(text, frames) {
  return Object.entries(PHASER_SAYS).some(([kind, words]) => {
    const key = words.exec(text)?.slice(1).find(Boolean);
    if (key) missing(kind, key, frames);
    return key;
  });
}

spy(console, "warn", (_, words, ...values) => {
  if (typeof words === "string") fromPhaser(words.replace(/%s/g, () => String(values.shift())));
});

let watchedTextures = null;
/* For a texture that it lacks, Phaser draws a green box and says nothing. */
function watchPhaser() {
  const textures = window.Phaser?.Textures?.TextureManager?.prototype;
  if (!textures || textures === watchedTextures) return;
  watchedTextures = textures;
  spy(textures, "get", (manager, key) => {
    if (key && typeof key === "string" && !key.startsWith("__") && !manager.list[key])
      missing("Texture", key);
  });
}
listen(window, "DOMContentLoaded", watchPhaser);

// Values

// `fair` is false while the page is being given invalid input: empty fields, 0 ÷ 0.
const values = { fair: true, changed: true, changes: 0 };

function noteValue(text) {
  if (BAD_VALUE.test(text) && (values.fair || !guest))
    tellOnce("value", { text: oneLine(text).slice(0, 200), code: values.fair ? "fair" : "unfair" });
}

/* Whether there were any. */
function noteChanges(records) {
  if (!records.length) return false;
  values.changed = true;
  values.changes += records.length;
  clock.work += records.length / 25;
  // A dialog's "close" event comes with the next frame that is painted.
  if (
    records.some(
      ({ attributeName, target }) =>
        attributeName === "open" && target.localName === "dialog" && !target.open,
    )
  )
    waitFor(painted());
  return true;
}

const changes = new MutationObserver(noteChanges);
const roots = [];
function watchChanges(root) {
  roots.push(root);
  changes.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  return root;
}
watchChanges(document);
wrap(Element.prototype, "attachShadow", (original, host, [options]) =>
  watchChanges(original.call(host, { ...options, mode: "open" })),
);
const liveRoots = () => [
  document.body ?? document,
  ...roots.filter((root) => root.host?.isConnected),
];
spyOnProperty(HTMLInputElement.prototype, "value", "set", () => (values.changed = true));

function watchValues() {
  if (!values.changed || !document.body) return;
  values.changed = false;
  for (const input of all("input"))
    if (BAD_VALUE.test(input.value) && isShown(input)) noteValue(input.value);
  if (!liveRoots().some((root) => BAD_VALUE.test(root.textContent))) return;
  for (const { parent, text } of shownTexts(BAD_VALUE))
    if (!parent.closest("code, pre, textarea")) noteValue(text);
}

// Memory

const collectGarbage = window.__collect;
const heapIsFull = () => performance.memory.usedJSHeapSize > MAX_HEAP_BYTES;

let slices = 0;

function watchMemory() {
  if (++slices % 16) return;
  if (document.getElementsByTagName("*").length > MAX_ELEMENTS) return runaway("elements");
  if (!heapIsFull()) return;
  collectGarbage();
  if (heapIsFull()) runaway("memory");
}

clock.afterSlice.push(watchErrors, watchPhaser, watchValues, watchMemory);

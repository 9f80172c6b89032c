/* Values that a page keeps for its visitor. */

// A script that has run already would go on reading shared keys that the page no longer writes.
const mayHaveStored = (script) =>
  script.text.includes("localStorage") ||
  (script !== document.currentScript && !script.defer && script.type !== "module" &&
    script.src.startsWith(new URL(".", location.href).href));
if (!all("script").some(mayHaveStored)) ownStorage(true);

// The play server's frame has storage for this page alone, which follows it when it moves.
const storageKey = (key) => `kit:${bridge ? "" : savedAs()}:${key}`;
const kind = (value) => (Array.isArray(value) ? "array" : typeof value);
// Where storage is blocked or full, values still last for this visit.
const unsaved = new Map();

function load(key, fallback = null) {
  try {
    const value = JSON.parse(unsaved.get(key) ?? localStorage.getItem(storageKey(key)));
    // An earlier version of the page may have saved something of another shape.
    return value !== null && (fallback === null || kind(value) === kind(fallback)) ? value : fallback;
  } catch {
    return fallback;
  }
}

function save(key, value) {
  try {
    unsaved.set(key, JSON.stringify(value ?? null));
    localStorage.setItem(storageKey(key), unsaved.get(key));
    unsaved.delete(key);
    return true;
  } catch (error) {
    if (error?.name === "QuotaExceededError" && document.body) once("full", () => notify(say("kit.storage_full")));
    return false;
  }
}

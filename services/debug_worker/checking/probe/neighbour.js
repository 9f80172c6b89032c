/* What the page does to the `localStorage` that it shares with the rest of its site. */

// As `Kit.save` would have left it.
const NEIGHBOURS_KEY = "kit:/site/src/another-page:best";
// Asks the next visit to begin with nothing stored, since a page may save as it is left.
const FORGET = "probe:forget";
let sharedStorage = null;
try {
  sharedStorage = guest ? null : window.localStorage;
  if (sharedStorage && FORGET in window.sessionStorage) {
    sharedStorage.clear();
    window.sessionStorage.clear();
  }
  if (sharedStorage) sharedStorage[NEIGHBOURS_KEY] = "12";
} catch {
  // The page has filled it.
}

for (const name of ["clear", "removeItem"]) {
  spy(Storage.prototype, name, (storage, removed) => {
    if (storage !== sharedStorage || (name !== "clear" && removed !== NEIGHBOURS_KEY)) return;
    const frames = framesOf(new Error());
    if (frames.length) proposeTrial("wipes", "any", { frames });
  });
}

spy(Storage.prototype, "setItem", (storage, saved) => {
  if (storage === sharedStorage && !/^(kit|page|removed):/.test(saved))
    proposeTrial("saves", String(saved), { key: String(saved), frames: framesOf(new Error()) });
});

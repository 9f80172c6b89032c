/* What the page's keys begin with. It stays the same when the page is moved. */
function savedAs() {
  const named = document.querySelector("meta[name=saved-as]")?.content;
  return (named ? new URL(named, location.href) : location).pathname.replace(/\.html$/, "");
}

/* All pages of a site share one localStorage, so this gives a page keys of its own.
   With `inherits`, a key that it has not yet written or removed is read from the shared ones,
   where an older page has saved its data. Those are left as they are for other pages. */
function ownStorage(inherits) {
  let shared;
  try {
    shared = localStorage;
  } catch {
    /* Storage is blocked, and the page finds that out for itself. */
    return;
  }
  /* The play server's frame, or an earlier call, has seen to it. */
  if (!(shared instanceof window.Storage)) return;
  const path = savedAs();
  const prefix = `page:${path}:`;
  const under = (start) => Object.keys(shared).filter((key) => key.startsWith(start));
  /* The kit's keys name their page already, or are the whole site's, as the mute is. */
  const placeOf = (key) => (key.startsWith("kit:") ? key : prefix + key);
  const mark = (key) => `removed:${path}:${key}`;
  const isInherited = (key) =>
    inherits && !/^(kit|page|removed):/.test(key) && shared.getItem(key) !== null && shared.getItem(mark(key)) === null;
  const keys = () => [
    ...new Set([...under(prefix).map((key) => key.slice(prefix.length)), ...Object.keys(shared).filter(isInherited)]),
  ];
  const remove = (key) => {
    shared.removeItem(placeOf(key));
    if (isInherited(key)) shared.setItem(mark(key), "");
  };
  const value = storageLike({
    keys,
    remove,
    get: (key) => shared.getItem(placeOf(key)) ?? (isInherited(key) ? shared.getItem(key) : null),
    set(key, text) {
      try {
        shared.setItem(placeOf(key), text);
      } catch (error) {
        /* There is no room for a second copy, so it is saved where the page always has saved it. */
        if (!isInherited(key) || shared.getItem(placeOf(key)) !== null) throw error;
        shared.setItem(key, text);
      }
    },
    clear: () => [...keys(), ...under(`kit:${path}:`)].forEach(remove),
  });
  Object.defineProperty(window, "localStorage", { configurable: true, value });
}

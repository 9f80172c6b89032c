/* An object that behaves as `localStorage` does, over any store of strings. */
function storageLike({ get, set, remove, keys, clear }) {
  const methods = {
    getItem: (key) => get(String(key)) ?? null,
    setItem: (key, value) => void set(String(key), String(value)),
    removeItem: (key) => void remove(String(key)),
    clear: () => void clear(),
    key: (index) => keys()[index] ?? null,
    get length() { return keys().length; },
  };
  const saved = (key) => (typeof key === "string" ? get(key) ?? undefined : undefined);
  return new Proxy({}, {
    get: (_, key) => (key in methods ? methods[key] : saved(key)),
    set: (_, key, value) => (methods.setItem(key, value), true),
    has: (_, key) => key in methods || saved(key) !== undefined,
    deleteProperty: (_, key) => (methods.removeItem(key), true),
    ownKeys: keys,
    getOwnPropertyDescriptor: (_, key) =>
      saved(key) === undefined ? undefined : { value: saved(key), enumerable: true, configurable: true, writable: true },
  });
}

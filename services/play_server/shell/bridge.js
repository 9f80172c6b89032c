/* Runs first in a framed page. It gives the kit its connection, and the page the storage that a
   sandbox takes away. It is served on one line, so every comment is a block comment. */
(() => {
  "use strict";
  if (parent === window || !window.name.startsWith("{")) return;

  const MAX_SAVED = 100000;
  const { me, saved } = JSON.parse(window.name);
  const tellShell = (message) => parent.postMessage(message, "*");
  const send = (text) => tellShell({ t: "send", text });

  function storage(initial, changed) {
    const values = new Map(Object.entries(initial));
    return storageLike({
      get: (key) => values.get(key),
      set(key, value) {
        const after = JSON.stringify(Object.fromEntries([...values, [key, value]]));
        if (new Blob([after]).size > MAX_SAVED) throw new DOMException("Storage is full.", "QuotaExceededError");
        values.set(key, value);
        changed(values);
      },
      remove: (key) => values.delete(key) && changed(values),
      clear: () => (values.clear(), changed(values)),
      keys: () => [...values.keys()],
    });
  }

  let due = false;

  function saveSoon(values) {
    if (due) return;
    due = true;
    queueMicrotask(() => {
      due = false;
      tellShell({ t: "save", values: Object.fromEntries(values) });
    });
  }

  Object.defineProperty(window, "localStorage", { value: storage(saved, saveSoon), configurable: true });
  Object.defineProperty(window, "sessionStorage", { value: storage({}, () => {}), configurable: true });
  Object.defineProperty(document, "cookie", { get: () => "", set() {} });

  /* To an opaque origin the site's own pictures are foreign, and would taint a canvas. */
  const source = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
  Object.defineProperty(HTMLImageElement.prototype, "src", {
    ...source,
    set(address) {
      source.set.call(this, address);
      if (this.src.includes("/.play/frame/")) this.crossOrigin ??= "anonymous";
    },
  });

  const bridge = { me, send, connected: false, receive: () => {} };
  window.SportelloBridge = bridge;
  addEventListener("message", (event) => {
    if (event.source !== parent) return;
    event.stopImmediatePropagation();
    for (const message of event.data) {
      if (message.t.endsWith("connected")) bridge.connected = message.t === "connected";
    }
    bridge.receive(event.data);
  });

  addEventListener("click", (event) => {
    const link = event.target.closest?.("a[href]");
    const isHere = link?.href?.split?.("#")[0] === location.href.split("#")[0];
    if (!link || isHere || event.defaultPrevented || !/^https?:/.test(link.href)) return;
    event.preventDefault();
    tellShell({ t: "link", href: link.href });
  });
  addEventListener("DOMContentLoaded", () => tellShell({ t: "title", title: document.title }));
  tellShell({ t: "loaded" });
})();

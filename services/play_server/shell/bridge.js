/* Runs first in a framed page. It gives the kit its connection, and the page the storage that a
   sandbox takes away. It is served on one line, so every comment is a block comment. */
(() => {
  "use strict";
  if (parent === window || !window.name.startsWith("{")) return;

  const MAX_SAVED = 100000;
  const { me, saved } = JSON.parse(window.name);
  const tellShell = (message) => parent.postMessage(message, "*");
  const send = (text) => tellShell({ t: "send", text });

  const encoder = new TextEncoder();
  const bytesOf = (key, value) => (value === undefined ? 0 : encoder.encode(JSON.stringify({ [key]: value })).length - 1);

  /* It keeps count of its size as JSON, so that a write costs no more when it is full. */
  class Values extends Map {
    bytes = 1;
    bytesWith(key, value) {
      return this.bytes - bytesOf(key, this.get(key)) + bytesOf(key, value);
    }
    set(key, value) {
      this.bytes = this.bytesWith(key, value);
      return super.set(key, value);
    }
    delete(key) {
      this.bytes = this.bytesWith(key, undefined);
      return super.delete(key);
    }
  }

  function storage(values, changed) {
    const remove = (key) => values.delete(key) && changed(key, null);
    return storageLike({
      get: (key) => values.get(key),
      set(key, value) {
        if (values.bytesWith(key, value) > MAX_SAVED) throw new DOMException("Storage is full.", "QuotaExceededError");
        values.set(key, value);
        changed(key, value);
      },
      remove,
      clear: () => [...values.keys()].forEach(remove),
      keys: () => [...values.keys()],
    });
  }

  const kept = new Values();
  savedElsewhere(saved);
  /* Only what changed is sent, so that it overwrites nothing else that another tab has saved. */
  const due = new Map();

  function saveSoon(key, value) {
    if (!due.size) queueMicrotask(() => (tellShell({ t: "save", values: Object.fromEntries(due) }), due.clear()));
    due.set(key, value);
  }

  function savedElsewhere(values) {
    for (const [key, value] of Object.entries(values)) value === null ? kept.delete(key) : kept.set(key, value);
  }

  Object.defineProperty(window, "localStorage", { value: storage(kept, saveSoon), configurable: true });
  Object.defineProperty(window, "sessionStorage", { value: storage(new Values(), () => {}), configurable: true });
  Object.defineProperty(document, "cookie", { get: () => "", set() {} });

  /* To an opaque origin the site's own pictures are foreign, and would taint a canvas. */
  const marked = new WeakSet();

  function markIfOwn(picture) {
    const isOwn = picture.src ? picture.src.includes("/.play/frame/") : /^(?!.*\/\/)./.test(picture.srcset);
    if (isOwn && picture.crossOrigin === null) {
      marked.add(picture);
      picture.crossOrigin = "anonymous";
    } else if (!isOwn && marked.delete(picture)) {
      /* Another host may not allow it. */
      picture.crossOrigin = null;
    }
  }

  const source = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
  Object.defineProperty(HTMLImageElement.prototype, "src", {
    ...source,
    set(address) {
      source.set.call(this, address);
      markIfOwn(this);
    },
  });
  /* For those that are written in HTML. It runs before they can have loaded. */
  new MutationObserver((changes) => {
    for (const node of changes.flatMap((each) => (each.attributeName ? each.target : [...each.addedNodes]))) {
      if (node instanceof HTMLImageElement) markIfOwn(node);
      else node.querySelectorAll?.("img").forEach(markIfOwn);
    }
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["src", "srcset"] });

  const bridge = { me, send, connected: false, receive: () => {} };
  window.SportelloBridge = bridge;
  addEventListener("message", (event) => {
    if (event.source !== parent) return;
    event.stopImmediatePropagation();
    for (const message of event.data) {
      if (message.t === "saved") savedElsewhere(message.values);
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

/* Runs before a page's own scripts. It watches what the page does, and answers the Tester's
   questions through `window.__probe`. */
(() => {
  if (window !== top) return;

  const CONTROLS = "button, [role=button], [onclick], summary, select, textarea, input:not([type=hidden])";
  const PRESSES = /^(click|dblclick|(pointer|mouse)(down|up)|touch(start|end))$/;
  const BAD_VALUE = /\bNaN\b|(?:^|[:=$€£#]\s*)undefined\b|\[object Object\]/;
  const report = (kind, text, url = "", line = 0) => window.__report?.({ kind, text, url, line });

  // Errors

  addEventListener("error", (event) => {
    if (!(event instanceof ErrorEvent) || /^ResizeObserver loop/.test(event.message)) return;
    report("error", event.message.replace(/^Uncaught /, ""), event.filename, event.lineno);
  });
  addEventListener("unhandledrejection", ({ reason }) => {
    const [, url, line] = /(https:\S+?):(\d+):\d+/.exec(reason?.stack ?? "") ?? [];
    // A headless browser has no camera, speakers or share sheet to grant.
    const ofTheDevice = /^(NotAllowed|NotFound|Abort)Error$/.test(reason?.name) && !/node/i.test(reason.message);
    report(ofTheDevice ? "device" : "rejection", String(reason), url, Number(line ?? 0));
  });

  // Phones have this, and a desktop Chromium may not.
  navigator.share ??= async () => {};
  navigator.canShare ??= () => true;

  // Listeners

  const listening = new WeakSet();
  const submitting = new WeakSet();
  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    const target = this ?? window;
    // The sound helper listens to every tap, which would make any button look wired.
    const unlocksSound = target === window && /page-sound\.js/.test(new Error().stack.split("\n")[2]);
    if (PRESSES.test(type) && !unlocksSound) listening.add(target);
    if (type === "submit") submitting.add(target);
    return listen.call(target, type, ...rest);
  };

  function isWired(element) {
    if (!element.matches("button, input[type=button]")) return true;
    const form = element.type === "button" ? null : element.form;
    if (form && (element.type === "reset" || form.hasAttribute("action") || form.method === "dialog")) return true;
    if (form && [form, document.body, document, window].some((node) => submitting.has(node) || node.onsubmit)) return true;
    if (element.closest("a[href], label, summary, [popovertarget], [commandfor]")) return true;
    const chain = [window, ...element.querySelectorAll("*")];
    for (let node = element; node; node = node.parentNode) chain.push(node);
    const handlers = ["click", "dblclick", "pointerdown", "pointerup", "mousedown", "mouseup", "touchstart", "touchend"];
    return chain.some((node) => listening.has(node) || handlers.some((type) => node[`on${type}`]));
  }

  // Canvas text

  const drawnBadly = new Set();
  for (const method of ["fillText", "strokeText"]) {
    const draw = CanvasRenderingContext2D.prototype[method];
    CanvasRenderingContext2D.prototype[method] = function (text, ...rest) {
      if (BAD_VALUE.test(String(text)) && drawnBadly.size < 5) drawnBadly.add(String(text));
      return draw.call(this, text, ...rest);
    };
  }

  const webgl = new WeakSet();
  const flat = new WeakSet();
  const getContext = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (type, ...rest) {
    (type === "2d" ? flat : webgl).add(this);
    return getContext.call(this, type, ...rest);
  };

  function isDrawn(canvas) {
    // WebGL clears its buffer once shown, so it cannot be read back.
    if (webgl.has(canvas)) return true;
    if (!flat.has(canvas) || !canvas.width || !canvas.height) return false;
    try {
      const { data } = getContext.call(canvas, "2d").getImageData(0, 0, canvas.width, canvas.height);
      return new Uint32Array(data.buffer).some(Boolean);
    } catch {
      return true;
    }
  }

  // Looking

  const all = (selector) => [...document.querySelectorAll(selector)];
  const ofTheHouse = (element) => element.closest(".home-link, [aria-hidden=true]") || /star/i.test(element.id);

  function isShown(element) {
    const box = element.getBoundingClientRect();
    return box.width > 1 && box.height > 1 && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  }

  function labelOf(element) {
    const words = element.getAttribute("aria-label") || element.labels?.[0]?.innerText || element.innerText ||
      element.placeholder || element.title || element.id || element.value || element.localName;
    return String(words).trim().replace(/\s+/g, " ").slice(0, 40);
  }

  function shownTexts() {
    const texts = [];
    const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { parentElement: parent, data } = walker.currentNode;
      if (data.trim() && parent && !ofTheHouse(parent) && isShown(parent)) texts.push({ parent, text: data.trim() });
    }
    return texts;
  }

  function directions() {
    const names = { up: /\bup\b|[↑▲△⬆🔼]/iu, down: /\bdown\b|[↓▼▽⬇🔽]/iu, left: /\bleft\b|[←◀◄◁⬅]/iu, right: /\bright\b|[→▶►▷➡]/iu };
    const clues = all(`${CONTROLS}, [data-dir], [data-direction], [class*=pad] *, [id*=pad] *`).filter(isShown).map((element) => {
      const label = labelOf(element);
      const naming = [element.id, element.getAttribute("class"), ...Object.values(element.dataset)].join(" ");
      return `${label.length <= 12 ? label : ""} ${naming.replace(/([a-z])([A-Z])|_/g, "$1 $2")}`;
    });
    return Object.keys(names).filter((name) => clues.some((clue) => names[name].test(clue)));
  }

  const ids = new WeakMap();
  const elements = [];

  function idOf(element) {
    if (!ids.has(element)) ids.set(element, elements.push(element) - 1);
    return ids.get(element);
  }

  function looksTappable(element) {
    const pointer = (node) => node && getComputedStyle(node).cursor === "pointer";
    if (element.closest("a[href]") || element.matches("html, body, canvas, label")) return false;
    return listening.has(element) || element.onclick || (pointer(element) && !pointer(element.parentElement));
  }

  window.__probe = {
    controls: () => all("body *").slice(0, 3000)
      .filter((element) => element.matches(CONTROLS) || (!element.querySelector(CONTROLS) && looksTappable(element)))
      .filter((element) => !element.matches(":disabled, [readonly], [type=file], [type=color]") && isShown(element))
      .map((element) => ({
        id: idOf(element),
        label: labelOf(element),
        kind: element.matches("input") ? element.type : element.localName,
        wired: isWired(element),
        in_overlay: Boolean(element.closest(".kit-overlay")),
      })),

    element: (id) => elements[id],

    /* Scroll a control into view and say where a finger can reach it, if anywhere. */
    reach(id) {
      const element = elements[id];
      if (!element?.isConnected) return null;
      element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const box = element.getBoundingClientRect();
      for (const [across, down] of [[0.5, 0.5], [0.2, 0.2], [0.8, 0.8], [0.2, 0.8], [0.8, 0.2]]) {
        const [x, y] = [box.left + box.width * across, box.top + box.height * down];
        const hit = document.elementFromPoint(x, y);
        if (element.contains(hit) || hit?.closest("label")?.control === element) {
          const { offsetLeft, offsetTop, scale } = visualViewport;
          return [(x - offsetLeft) * scale, (y - offsetTop) * scale];
        }
      }
      return null;
    },

    /* The box of the largest canvas, brought into view. */
    board() {
      const area = (canvas) => canvas.clientWidth * canvas.clientHeight;
      const [canvas] = all("canvas").filter((c) => isShown(c) && !ofTheHouse(c)).sort((a, b) => area(b) - area(a));
      canvas?.scrollIntoView({ block: "nearest", behavior: "instant" });
      return canvas?.getBoundingClientRect().toJSON() ?? null;
    },

    look() {
      const texts = shownTexts();
      const canvases = all("canvas").filter((canvas) => isShown(canvas) && !ofTheHouse(canvas));
      // One that taps pass through is decoration, such as confetti that waits for a win.
      const boards = canvases.filter((canvas) => getComputedStyle(canvas).pointerEvents !== "none");
      const pictures = all("img, svg, video, button, input, select, textarea").filter((e) => isShown(e) && !ofTheHouse(e));
      const drawn = canvases.some(isDrawn);
      const values = [
        ...texts.filter(({ parent }) => !parent.closest("code, pre, textarea")).map(({ text }) => text),
        ...all("input[readonly], input:disabled").filter(isShown).map((input) => input.value),
      ];
      return {
        has_content: texts.length > 0 || pictures.length > 0 || drawn,
        has_canvas: boards.length > 0,
        canvas_drawn: drawn,
        bad_values: [...values.filter((text) => BAD_VALUE.test(text)), ...drawnBadly],
        has_fence: texts.some(({ parent, text }) => parent === document.body && /^```/m.test(text)),
        has_viewport: /width\s*=\s*device-width/i.test(document.querySelector("meta[name=viewport i]")?.content ?? ""),
        width: document.documentElement?.scrollWidth ?? 0,
        links: all("a[href]").map((link) => link.href).filter((href) => typeof href === "string"),
        directions: directions(),
        has_dpad: all("[class*=dpad i], [class*=d-pad i], [id*=dpad i]").some(isShown) ||
          all("button").filter((button) => /^[↑↓←→▲▼◀▶◄►⬆⬇⬅➡]\ufe0f?$/u.test(button.innerText.trim())).length === 4,
      };
    },
  };
})();

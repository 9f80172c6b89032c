/* The page at one moment, as a visitor sees it. */

function shownTexts(matching = /\S/) {
  const texts = [];
  for (const root of liveRoots()) {
    const walker = document.createTreeWalker(root, window.NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && texts.length < 400) {
      const { parentElement, data } = walker.currentNode;
      const parent = parentElement ?? root.host;
      if (!parent || !matching.test(data) || ofTheHouse(parent)) continue;
      const boxed = styleOf(parent).display === "contents" ? parent.parentElement : parent;
      if (boxed && isShown(boxed)) texts.push({ parent, text: data.trim() });
    }
  }
  return texts;
}

function luminance(colour) {
  const [red, green, blue, alpha = 1] = /^rgb/.test(colour)
    ? colour.match(/[\d.]+/g).map(Number)
    : [];
  const linear = (value) => (value <= 10 ? value / 3294 : (value / 269 + 0.0521) ** 2.4);
  return { alpha, light: 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) };
}

/* The ratio as WCAG defines it, or NaN where there is more than one plain colour on another. */
function contrastOf(element) {
  const ink = luminance(styleOf(element).color);
  if (ink.alpha < 1 || styleOf(element).textShadow !== "none" || element.ownerSVGElement)
    return NaN;
  for (const node of upFrom(element)) {
    const style = styleOf(node);
    const paper = luminance(style.backgroundColor);
    if (style.backgroundImage !== "none" || (paper.alpha > 0 && paper.alpha < 1)) break;
    if (paper.alpha)
      return (Math.max(ink.light, paper.light) + 0.05) / (Math.min(ink.light, paper.light) + 0.05);
    if (/absolute|fixed/.test(style.position)) break;
  }
  return NaN;
}

function hasContent(texts) {
  if (texts.some(({ parent }) => !(contrastOf(parent) < 1.03))) return true;
  const { clientWidth, clientHeight } = document.documentElement;
  return everyElement().some((element) => {
    if (ofTheHouse(element) || !isShown(element)) return false;
    if (element.localName === "canvas") return stateOf(element) === "drawn";
    if (
      is(
        element,
        "img, svg, video, audio, iframe, object, embed, button, input, select, textarea",
      ) ||
      element.shadowRoot
    )
      return true;
    // A picture made of CSS. A box that is merely the page's frame does not count.
    const { backgroundImage, backgroundColor, animationName } = styleOf(element);
    const painted =
      backgroundImage !== "none" ||
      luminance(backgroundColor).alpha > 0 ||
      ["::before", "::after"].some((pseudo) => styleOf(element, pseudo).content !== "none");
    const small =
      element.clientWidth < clientWidth * 0.7 &&
      element.clientHeight < clientHeight * 0.7 &&
      element.clientWidth > 8;
    return (
      painted &&
      !element.textContent.trim() &&
      (small || animationName !== "none" || backgroundImage.includes("url("))
    );
  });
}

function directions() {
  const names = {
    up: /\bup\b|[↑▲△⬆🔼]/iu,
    down: /\bdown\b|[↓▼▽⬇🔽]/iu,
    left: /\bleft\b|[←◀◄◁⬅]/iu,
    right: /\bright\b|[→▶►▷➡]/iu,
  };
  const clues = all(`${CONTROLS}, [data-dir], [data-direction], [class*=pad] *, [id*=pad] *`)
    .filter(isShown)
    .map((element) => {
      const label = labelOf(element);
      const naming = [
        element.id,
        element.getAttribute("class"),
        ...Object.values(element.dataset),
      ].join(" ");
      // "▶ Start" is no direction.
      const isSign =
        label.length <= 12 &&
        !/\p{L}{2}/u.test(label.replace(/\b(move|go|turn|up|down|left|right)\b/gi, ""));
      return `${isSign ? label : ""} ${naming.replace(/([a-z])([A-Z])|_/g, "$1 $2")}`;
    });
  return Object.keys(names).filter((name) => clues.some((clue) => names[name].test(clue)));
}

/* Links to a part of the page that is not there, where the page's other such links work. */
function lostAnchors() {
  if (
    hears(window, ["hashchange", "popstate"]) ||
    cssRules().some((rule) => /:target/.test(rule.selectorText))
  )
    return [];
  const links = all("a[href^='#']").filter(
    (link) => /^#(?!top$)[a-z][\w-]*$/i.test(link.getAttribute("href")) && isShown(link),
  );
  const lost = links.filter(
    ({ hash }) =>
      !document.getElementById(hash.slice(1)) && !document.getElementsByName(hash.slice(1)).length,
  );
  return lost.length * 2 <= links.length
    ? lost.filter((link) => !isHeard(link, ["click"])).map((link) => link.hash)
    : [];
}

/* By the edge of a screen that does not scroll, rather than by a frame that it moves behind. */
function isCutOff(canvas) {
  const { clientWidth, scrollWidth } = document.documentElement;
  const framed = [...upFrom(canvas)]
    .slice(1, -2)
    .some((node) => styleOf(node).overflowX !== "visible");
  return (
    !framed &&
    scrollWidth <= clientWidth + 1 &&
    canvas.getBoundingClientRect().width > clientWidth * 1.25 &&
    styleOf(canvas).position !== "fixed"
  );
}

function look() {
  if (guest) return;
  const texts = shownTexts();
  const canvases = shownCanvases();
  // A canvas that taps pass through is decoration, such as confetti that waits for a win.
  const boards = canvases.filter(
    (canvas) =>
      styleOf(canvas).pointerEvents !== "none" &&
      !(Number(styleOf(canvas).zIndex) < 0) &&
      !/confetti|particle|firework/i.test(`${canvas.id} ${canvas.className}`),
  );
  // A small preview canvas that is drawn must not mask a blank main one.
  const area = (canvas) => canvas.clientWidth * canvas.clientHeight;
  const large = canvases.filter((canvas) =>
    boards.every((other) => area(canvas) * 8 >= area(other)),
  );
  const elements = [window, document, document.body ?? document, ...everyElement()];
  const addresses = (selector, property) =>
    all(selector)
      .map((element) => element[property])
      .filter((url) => url && typeof url === "string");
  tell("look", {
    desktop: hands.mouse,
    hurried: hands.hurried,
    has_content: hasContent(texts) || (outside.departures > 0 && !controls().length),
    canvases: boards.length ? large.map(stateOf) : [],
    canvas_cut_off: boards.some(isCutOff),
    is_sketchpad: Boolean(sharing.room) && boards.some((each) => isHeard(each, ["pointermove", "touchmove"])),
    needs_input: Boolean(
      document.querySelector(
        "input:is([type=file], [type=text], :not([type])):not([readonly]), textarea, video",
      ),
    ),
    has_fence: texts.some(
      ({ parent, text }) =>
        (parent === document.body && /```/.test(text)) ||
        (/^```\w*$/.test(text) &&
          !parent.closest("code, pre, kbd") &&
          !document.querySelector("textarea")),
    ),
    has_viewport: /width\s*=\s*device-width/i.test(
      document.querySelector("meta[name=viewport i]")?.content ?? "",
    ),
    width: document.documentElement.scrollWidth,
    links: addresses("a[href], area[href]", "href"),
    media: addresses(
      "img[loading=lazy][src]:not([onerror]), audio[src], video[src], source[src]",
      "src",
    ),
    lost_anchors: lostAnchors(),
    directions: directions(),
    has_dpad:
      all("[class*=dpad i], [class*=d-pad i], [id*=dpad i]").some(isShown) ||
      all("button").filter((button) => /^[↑↓←→▲▼◀▶◄►⬆⬇⬅➡]\ufe0f?$/u.test(button.textContent.trim()))
        .length === 4,
    has_paging: all("button").some(
      (button) =>
        /\b(next|prev(ious)?)\b/i.test(labelOf(button)) &&
        !/level|wave|round/i.test(labelOf(button)),
    ),
    has_game_controls: all(
      "[class*=joystick i], [id*=joystick i], .mobile-controls, .kit-controls",
    ).some(isShown),
    hears_keys: elements.some((node) => hears(node, ["keydown", "keyup"])),
    hears_touch:
      elements.some((node) =>
        hears(node, [...PRESSES, "touchmove", "pointermove", "input", "change", "submit"]),
      ) ||
      Boolean(
        document.querySelector("summary, input, select, textarea, [popovertarget], a[href^='#']"),
      ),
    hears_swipes: elements.some(
      (node) =>
        !is(node, "button, a") &&
        hears(node, [
          "touchstart",
          "touchmove",
          "pointerdown",
          "pointermove",
          "mousedown",
          ...(node.localName === "canvas" ? ["click"] : []),
        ]),
    ),
  });
}

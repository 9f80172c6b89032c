/* What a page leaves unfinished: waiting signs, empty parts, and pictures that do not decode.
   Leftovers in the text itself are judged by `leftovers.py`. */

const QUOTED =
  "code, pre, kbd, samp, tt, var, xmp, [contenteditable], [class*=code i], [id*=code i], [class*=snippet i]";
const WAITING_NAME = /(?<!up|down|re)load(ing|er)|preloader|spinner|skeleton/i;
const namesAround = (element) =>
  [...upFrom(element)]
    .slice(0, 3)
    .filter((node) => node !== document.body)
    .flatMap((node) => [node.id, ...node.classList])
    .filter(Boolean);

function newTexts({ legible }) {
  const fresh = legible.filter(
    ({ text }) => !inspection.told.has(text) && inspection.told.size < 1500,
  );
  const typed = all("input, textarea")
    .map(({ value }) => oneLine(value))
    .filter(Boolean);
  return fresh.map(({ node, element, text }) => {
    inspection.told.add(text);
    const keepsLines = styleOf(element).whiteSpaceCollapse !== "collapse";
    return {
      text: node.data.trim().slice(0, 600),
      where: whereIs(element),
      quoted:
        Boolean(element.closest(QUOTED)) ||
        keepsLines ||
        typed.some((value) => value.includes(text)),
      loose:
        element === document.body ||
        [node.previousSibling, node.nextSibling].some((each) => is(each, "script, style")),
      in_control: Boolean(element.closest("button, label, option")),
      fair: values.fair,
    };
  });
}

function isSpinner(element) {
  const turns = (animation) =>
    animation.effect.getComputedTiming().endTime === Infinity &&
    animation.effect
      .getKeyframes()
      .some(({ transform, rotate }) => rotate || /rotate/.test(transform));
  if (is(element, "progress:not([value]), [aria-busy=true]")) return true;
  return (
    WAITING_NAME.test(namesAround(element).join(" ")) &&
    element.getAnimations({ subtree: !element.children.length }).some(turns)
  );
}

// What an element that is named for loading said when the page arrived.
const firstWords = new WeakMap();

/* Signs that something is on its way. They count only if they are still there at the end. */
function* waitingSigns({ legible, elements }) {
  const sign = (element, what, text = "") => {
    const names = namesAround(element);
    const isNamedSo = WAITING_NAME.test(names.join(" "));
    const isBrief = text.split(" ").length <= 3;
    const isStill = !timers.size && !frameRequests.size;
    // It may be waiting for what the Tester cannot give: a file, a camera, a password, a player.
    const mayWait = sharing.room || document.querySelector("[type=file], [type=password], video");
    const isPrompt =
      text.split(" ").length > 6 || !(element.id || element.parentElement?.childElementCount === 1);
    const isAlone = !controls().length && !hearsKeys() && !board();
    return {
      code: "STUCK_LOADING",
      why: "waiting",
      element,
      key: `${placeOf(element)} ${text}`,
      lasting: true,
      names: isNamedSo
        ? names
        : [element.id || element.parentElement?.id, element.classList[0]].filter(Boolean),
      sure:
        isNamedSo ||
        (isStill && isAlone) ||
        (!inspection.count && !isPrompt && !mayWait && (isStill || isBrief)),
      quiet: !isBrief,
      text: `${what} in ${whereIs(element)} never goes away`,
    };
  };
  for (const { element, text } of legible) {
    if (
      text.length > 60 ||
      element.closest(`${QUOTED}, button, a, .kit-sheet`) ||
      !WORDS.test(text)
    )
      continue;
    const isAll = oneLine(element.textContent) === text;
    if (!inspection.count && WAITING_NAME.test(`${element.id} ${element.classList}`))
      firstWords.set(element, text);
    const isNamedSo = firstWords.get(element) === text;
    if (isAll && (/[^.](\.{3}|…+)$/.test(text) || isNamedSo))
      yield sign(element, excerpt(text), text);
  }
  const spinners = elements.filter(
    (element) =>
      element.offsetWidth < 200 &&
      !element.textContent.trim() &&
      isShown(element) &&
      isSpinner(element),
  );
  // Several are a gallery.
  if (spinners.length === 1) yield sign(spinners[0], "The spinner");
}

/* A part that a script was to fill. */
function* emptyParts({ elements }) {
  const parts = elements.filter(
    (element) =>
      element.id &&
      !element.children.length &&
      is(element, "ul, ol, tbody, select, div, section, main, dl"),
  );
  for (const element of parts.slice(0, 40)) {
    if (element.textContent.trim() || element.shadowRoot) inspection.filled.add(element);
    if (
      inspection.filled.has(element) ||
      !element.checkVisibility({ opacityProperty: true, visibilityProperty: true })
    )
      continue;
    if (
      isPlaced(element) ||
      ofTheHouse(element) ||
      is(element, "[aria-live], [role=status], [role=alert]")
    )
      continue;
    const isList = is(element, "ul, ol, tbody, select, dl") || styleOf(element).display === "grid";
    const isHeaded =
      is(element.previousElementSibling, "h1, h2, h3, h4, thead") && densityOf(element) === 0;
    if (!isList && !isHeaded) continue;
    const isIdle =
      !controls().length && !hearsKeys() && !board() && !timers.size && !frameRequests.size;
    yield {
      code: "EMPTY_PART",
      why: "waiting",
      element,
      lasting: true,
      names: [element.id],
      sure: isIdle || (is(element, "select:enabled") && !document.querySelector("input, textarea")),
      quiet: !isList || Boolean(document.querySelector("input, textarea")),
      text: `${tagOf(element)} stays empty, whatever is pressed`,
    };
  }
}

// Pictures

const undecoded = new Map();
function noteUndecoded({ target }) {
  const url = is(target, "img") && target.getAttribute("src") && target.currentSrc;
  if (url && undecoded.size < 30) undecoded.set(target, url);
}
listen(document, "error", noteUndecoded);
// A sprite is never in the document, so its error would not be heard there.
spyOnProperty(HTMLImageElement.prototype, "src", "set", (image) =>
  listen(image, "error", noteUndecoded),
);

function* brokenPictures() {
  for (const [element, url] of undecoded) {
    const hasFallback = !element.isConnected && hears(element, ["error"]);
    if (element.naturalWidth || element.currentSrc !== url || hasFallback) continue;
    if (element.isConnected && !isShown(element)) continue;
    yield {
      code: "BROKEN_PICTURE",
      why: "undecoded",
      element,
      key: url.slice(0, 200),
      atOnce: true,
      sure: !url.startsWith("blob:"),
      url: url.slice(0, 300),
      text: `The picture ${excerpt(element.alt || url.replace(/^https:.*\//, ""))}, in ${whereIs(element)}, does not decode: its data is damaged or is no picture`,
    };
  }
}

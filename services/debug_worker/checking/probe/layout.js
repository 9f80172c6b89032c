/* Where each text lies, and what keeps it from being seen: hiding, clipping or its colour. */

const MAX_INSPECTED = 1500;
const WORDS = /\p{L}{3}|\p{Lo}{2}/u;
// Below this WCAG ratio, and this distance in any channel, two colours look like one.
const [SAME_LIGHT, SAME_HUE] = [1.4, 70];

const areaOf = ({ left, top, right, bottom }) =>
  Math.max(0, right - left) * Math.max(0, bottom - top);
const common = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});
const screenBox = () => {
  const { clientWidth: right, clientHeight } = document.documentElement;
  return { left: 0, top: 0, right, bottom: Math.min(clientHeight, window.innerHeight) };
};
const firstUp = (element, test) => [...upFrom(element)].find(test);
const isPlaced = (node) => /absolute|fixed/.test(styleOf(node).position);
const pinOf = (element) => firstUp(element, (node) => /fixed|sticky/.test(styleOf(node).position));
const kindOf = (element) =>
  [element, element.parentElement]
    .map((node) => `${node?.localName}.${node?.classList[0] ?? ""}`)
    .join(" ");
const excerpt = (text) => `“${oneLine(text).slice(0, 50)}”`;

/* The tag with its nearest named ancestor, which is enough to find it in the source. */
function whereIs(element) {
  const named = firstUp(element, (node) => node.id || node.classList[0]);
  return named && named !== element ? `${tagOf(element)} in ${tagOf(named)}` : tagOf(element);
}

/* The boxes of a text's lines, without the space above and below the letters. */
function linesOf(node) {
  const range = document.createRange();
  const { data } = node;
  range.setStart(node, data.length - data.trimStart().length);
  range.setEnd(node, data.trimEnd().length);
  return [...range.getClientRects()]
    .filter(({ width, height }) => width > 1 && height > 1)
    .map(({ left, right, top, bottom, height }) => {
      return { left, right, top: top + height * 0.22, bottom: bottom - height * 0.22 };
    });
}

/* Every text that has a place in the layout, whether or not it can be seen there. */
function laidOutTexts() {
  const texts = [];
  for (const root of liveRoots()) {
    const walker = document.createTreeWalker(root, window.NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && texts.length < 500) {
      const node = walker.currentNode;
      const element = node.parentElement ?? root.host;
      if (!element || !/\S/.test(node.data) || !element.checkVisibility()) continue;
      if (is(element, "textarea, option")) continue;
      const lines = linesOf(node);
      const shown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
      if (lines.length) texts.push({ node, element, lines, shown, text: oneLine(node.data) });
    }
  }
  return texts;
}

// Colours

const swatch = new window.OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
const channels = new Map();

/* Red, green, blue and alpha, from any notation. */
function rgbaOf(colour) {
  if (!channels.has(colour)) {
    swatch.clearRect(0, 0, 1, 1);
    swatch.fillStyle = colour;
    swatch.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = swatch.getImageData(0, 0, 1, 1).data;
    channels.set(colour, [red, green, blue, alpha / 255]);
  }
  return channels.get(colour);
}

const blend = (top, under) => [0, 1, 2].map((at) => top[at] * top[3] + under[at] * (1 - top[3]));

function looksTheSame(a, b) {
  if ([0, 1, 2].some((at) => Math.abs(a[at] - b[at]) > SAME_HUE)) return false;
  const light = ([red, green, blue]) =>
    [red * 0.2126, green * 0.7152, blue * 0.0722].reduce((sum, part) => sum + part) / 255;
  const [one, other] = [a, b].map((colour) => light(colour) ** 2.2 + 0.05);
  return Math.max(one, other) / Math.min(one, other) < SAME_LIGHT;
}

const stopsOf = (image) => (image.match(/(rgba?|oklch|oklab|color)\([^()]*\)/g) ?? []).map(rgbaOf);

/* The colours that may lie behind an element's content, going by its ancestors. */
function papersOf(element, known = new Map()) {
  if (!element) {
    const dark = styleOf(document.documentElement).colorScheme === "dark";
    return [dark ? [18, 18, 18] : [255, 255, 255]];
  }
  if (!known.has(element)) {
    const { backgroundColor, backgroundImage, backgroundClip } = styleOf(element);
    const under = papersOf(element.parentElement ?? element.parentNode?.host, known);
    const base = under.map((paper) => blend(rgbaOf(backgroundColor), paper));
    const stops = backgroundClip === "text" ? [] : stopsOf(backgroundImage).slice(0, 6);
    known.set(element, stops.length ? stops.map((stop) => blend(stop, base[0])) : base);
  }
  return known.get(element);
}

function inkOf(element) {
  const { fill, webkitTextFillColor } = styleOf(element);
  return rgbaOf(element.ownerSVGElement && /^rgb/.test(fill) ? fill : webkitTextFillColor);
}

const meltsInto = (ink, papers) => papers.some((paper) => looksTheSame(blend(ink, paper), paper));

/* How much an element's own paint hides of what is behind it, from 0 to 1. */
function densityOf(element, pseudo) {
  if (is(element, "img, video, iframe, canvas")) return 1;
  const { backgroundColor, backgroundImage, backgroundClip, backdropFilter } = styleOf(
    element,
    pseudo,
  );
  if (backgroundClip === "text") return 0;
  if (backgroundImage.includes("url(") || backdropFilter.includes("blur")) return 0.8;
  const alphas = stopsOf(backgroundImage).map((stop) => stop[3]);
  return Math.max(rgbaOf(backgroundColor)[3], alphas.length ? Math.min(...alphas) : 0);
}

// Clipping

/* The element whose `overflow` decides whether the page scrolls. */
function pageScroller() {
  const root = document.documentElement;
  return styleOf(root).overflow === "visible" ? document.body : root;
}

/* What a finger can bring into view of a box's content: all that is in it, or can be scrolled to. */
function windowOf(box, { overflowX, overflowY }, { scrollLeft, scrollTop }) {
  const span = (overflow, start, end, scrolled) => {
    if (/hidden|clip/.test(overflow)) return [start, end];
    return overflow === "visible" ? [-Infinity, Infinity] : [start - scrolled, Infinity];
  };
  const [left, right] = span(overflowX, box.left, box.right, scrollLeft);
  const [top, bottom] = span(overflowY, box.top, box.bottom, scrollTop);
  const scrolls = /auto|scroll/.test(overflowX);
  // A box may also scroll leftwards, as with right-to-left text.
  return { left: scrolls ? -Infinity : left, right, top, bottom };
}

/* The boxes that clip an element's content, innermost first. The last is the screen. */
function framesAround(element, known) {
  if (known.has(element)) return known.get(element);
  const [root, style] = [document.documentElement, styleOf(element)];
  let frames;
  if (element === root) {
    const { overflowX, overflowY } = styleOf(pageScroller());
    const [x, y] = [overflowX, overflowY].map((each) => (each === "visible" ? "auto" : each));
    const view = windowOf(screenBox(), { overflowX: x, overflowY: y }, root);
    frames = [
      { owner: root, view, box: screenBox(), scrolls: { x: x === "auto", y: y === "auto" } },
    ];
  } else {
    const holder =
      isPlaced(element) && "offsetParent" in element ? element.offsetParent : undefined;
    const parent = holder ?? element.parentElement ?? element.parentNode.host;
    frames =
      holder === null
        ? [{ owner: root, view: screenBox(), box: screenBox(), scrolls: {}, pinned: element }]
        : framesAround(parent, known);
    if (style.overflow !== "visible" && element !== pageScroller() && style.display !== "inline") {
      const box = element.getBoundingClientRect();
      const view = windowOf(box, style, element);
      if (style.flexDirection === "column-reverse" && view.bottom === Infinity)
        view.top = -Infinity;
      const scrolls = { x: view.right === Infinity, y: view.bottom === Infinity };
      frames = [{ owner: element, view, box, scrolls }, ...frames];
    }
  }
  known.set(element, frames);
  return frames;
}

/* The frame that cuts off a line for good, if any. */
function frameCutting(line, frames) {
  let part = line;
  for (const frame of frames) {
    const { view, box, scrolls } = frame;
    const kept = common(part, view);
    const across = part.right - part.left - (kept.right - kept.left) > 20;
    const down = kept.bottom - kept.top < (part.bottom - part.top) * 0.5;
    if (across || down)
      return {
        frame,
        across: !down,
        wholly: !areaOf(kept),
        lost: down ? 1 : 1 - areaOf(kept) / areaOf(part),
      };
    // Scrolling can bring the line to the middle of this box.
    const [x, y] = [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
    if (scrolls.x) part = { ...part, left: x, right: x + 1 };
    if (scrolls.y) part = { ...part, top: y, bottom: y + 1 };
  }
  return null;
}

/* Puts the element in the middle of the screen, and returns a function that scrolls back. */
function scrolledTo(element) {
  const before = [...upFrom(element)].map((node) => [node, node.scrollLeft, node.scrollTop]);
  bringIntoView(element, "center");
  return () => {
    for (const [node, left, top] of before)
      if (node.scrollLeft !== left || node.scrollTop !== top)
        node.scroll({ left, top, behavior: "instant" });
  };
}

// Style rules

const INTERACTIVE = /:(hover|focus[\w-]*|active|checked|target|open|invalid|valid|user-\w+)/g;

function matchesSafely(element, selector) {
  return window.CSS.supports(`selector(:is(${selector}))`) && is(element, `:is(${selector})`);
}

/* Whether a style rule changes one of these properties when the visitor points at something. */
function answersToPointing(element, properties, rules) {
  return rules.some(({ selectorText, style }) => {
    const resting = selectorText.replace(INTERACTIVE, "").replace(/::selection/g, "");
    if (resting === selectorText || !properties.test(style.cssText)) return false;
    return [...upFrom(element)].slice(0, 3).some((node) => matchesSafely(node, resting));
  });
}

/* Content that cannot be seen or reached. Each function yields suspects; see inspect.js. */

const totalLength = (texts) => texts.reduce((sum, { text }) => sum + text.length, 0);
const isForScreenReaders = (element) =>
  firstUp(element, (node) => {
    const { clip, clipPath, textIndent } = styleOf(node);
    return clip !== "auto" || clipPath.startsWith("inset") || Number.parseFloat(textIndent) < -99;
  });

/* The Tester loads no picture from another host, and a visitor may well get it. */
function liesOnOutsidePicture(element) {
  const isOutside = (url) => /^https?:/.test(url) && !url.startsWith(location.origin);
  const box = element.getBoundingClientRect();
  return (
    firstUp(element, (node) =>
      isOutside(/url\("(.*?)"/.exec(styleOf(node).backgroundImage)?.[1]),
    ) ||
    all("img").some(
      (each) => isOutside(each.src) && areaOf(common(box, each.getBoundingClientRect())),
    )
  );
}

/* Between a light theme and a dark one, text and background pass through the same grey. */
const isChangingColour = (element) =>
  firstUp(element, (node) =>
    node.getAnimations().some(({ transitionProperty }) => /color/.test(transitionProperty)),
  );

function* faintTexts({ legible, rules, papers }) {
  for (const { element, node, text, lines } of legible) {
    if (!meltsInto(inkOf(element), papersOf(element, papers)) || !/[\p{L}\d]/u.test(text)) continue;
    if (element.closest(":disabled, [aria-hidden=true], [aria-disabled=true]")) continue;
    if (isChangingColour(element)) continue;
    const style = styleOf(element);
    const isBlurred = firstUp(element, (each) => styleOf(each).filter.includes("blur"));
    if (opacityOf(element) < 0.6 || isBlurred || isForScreenReaders(element)) continue;
    const isLabel = element.closest("button, a[href]");
    const isRedacted = /inline/.test(style.display) && !isLabel && densityOf(element) > 0.9;
    const inLine = element.parentElement?.textContent.trim().length > text.length;
    if (isRedacted && inLine && rgbaOf(style.backgroundColor).join() === inkOf(element).join())
      continue;
    if (!isLabel && answersToPointing(element, /(^|[ ;])(-webkit-text-fill-)?color:/, rules))
      continue;
    const alpha = inkOf(element)[3];
    const isWatermark =
      (alpha > 0 && alpha < 0.5) || (lines[0].bottom - lines[0].top > 45 && isPlaced(element));
    // The face of a card or a cell, which waits to be turned over.
    const isCell = !WORDS.test(text) && element.parentElement?.childElementCount > 5;
    const isSpoiler = !isLabel && (style.cursor === "pointer" || hears(element, PRESSES));
    const isGradient =
      !alpha &&
      firstUp(
        element,
        (each) =>
          styleOf(each).backgroundClip === "text" && styleOf(each).backgroundImage !== "none",
      );
    if (isWatermark || isCell || isGradient || liesOnOutsidePicture(element)) continue;
    yield {
      code: "UNSEEN_CONTENT",
      why: "faint",
      element,
      photo: node,
      shade: String([inkOf(element), papersOf(element, papers)]),
      // What turns transparent during play is being hidden, as in a memory game.
      sure:
        !isSpoiler &&
        (alpha > 0 || !inspection.touched) &&
        !(isLabel && !WORDS.test(text) && !alpha),
      text: `${excerpt(text)}, in ${whereIs(element)}, cannot be read: its colour, ${style.webkitTextFillColor}, is that of its background`,
    };
  }
  for (const field of all("input, textarea, select").filter(isShown)) {
    const { backgroundColor, backgroundImage, color } = styleOf(field);
    const [ink, paper] = [inkOf(field), rgbaOf(backgroundColor)];
    const holdsText = field.value && FIELD.test(field.type) && !/range|color/.test(field.type);
    if (
      holdsText &&
      ink[3] === 1 &&
      paper[3] === 1 &&
      backgroundImage === "none" &&
      looksTheSame(ink, paper)
    )
      yield {
        code: "UNSEEN_CONTENT",
        why: "faint",
        element: field,
        sure: !field.disabled,
        text: `What is typed into ${tagOf(field)} cannot be read: it is ${color} on ${backgroundColor}`,
      };
  }
}

/* Moved out of its frame on purpose, as a slide, a drawer, a ticker or a sprite is. */
function isPutAway(element, { frame, across, wholly }) {
  for (const node of upFrom(element)) {
    if (node === frame.owner) break;
    const { transform, translate, animationName, transitionProperty } = styleOf(node);
    const [, x, y] = /^matrix\(1, 0, 0, 1, (.+), (.+)\)/.exec(transform) ?? [];
    const isCentred = x && Math.abs(Number(x) + node.offsetWidth / 2) < 1 && Number(y) <= 0;
    if ((transform !== "none" && !isCentred) || translate !== "none") return true;
    if (node.style.left || node.style.top || node.style.marginTop || node.style.marginLeft)
      return true;
    if (
      animationName !== "none" &&
      node.getAnimations().some((each) => each.playState === "running")
    )
      return true;
    if (/\b(left|right|top|bottom)\b/.test(transitionProperty) || node.inert) return true;
    const inView = areaOf(common(node.getBoundingClientRect(), frame.box));
    if (isPlaced(node) && inView < areaOf(node.getBoundingClientRect()) * 0.25) return true;
    if (node === frame.pinned) break;
  }
  return across && wholly && !element.closest("table");
}

function isTruncatedOnPurpose({ owner, box }, rules) {
  const style = styleOf(owner);
  return (
    style.textOverflow === "ellipsis" ||
    style.webkitLineClamp !== "none" ||
    style.maskImage !== "none" ||
    /height|width|flex|grid/.test(style.transitionProperty) ||
    owner.scrollTop + owner.scrollLeft > 0 ||
    owner.getAnimations().length > 0 ||
    box.right - box.left < 3 ||
    styleOf(owner, "::after").backgroundImage.includes("gradient") ||
    answersToPointing(owner, /height|overflow|width/, rules)
  );
}

function* clippedTexts({ texts, rules }) {
  const cut = texts.filter((each) => each.shown && each.cut && /[\p{L}\d]/u.test(each.text));
  for (const [owner, inside] of Map.groupBy(cut, (each) => each.cut.frame.owner)) {
    const { frame, across } = inside[0].cut;
    const isPage = owner === document.documentElement;
    if (!isPage && isTruncatedOnPurpose(frame, rules)) continue;
    const lost = inside.filter(
      ({ element, cut }) =>
        !inspection.read.has(element) &&
        !isPutAway(element, cut) &&
        !isForScreenReaders(element) &&
        !element.closest("[aria-hidden=true], svg"),
    );
    if (!lost.length) continue;
    const [{ element, text }] = lost;
    const letters = lost.reduce((sum, each) => sum + each.text.length * each.cut.share, 0);
    const isShut = frame.box.bottom - frame.box.top < 3;
    // A panel that is shut has a height of its own. One that has collapsed holds only placed boxes.
    const collapsed =
      isShut && styleOf(owner).maxHeight === "none" && [...owner.children].every(isPlaced);
    if (isShut && !collapsed) continue;
    const scrollsItself = isHeard(owner, ["wheel"]) || element.closest("a[href]")?.contains(owner);
    const size = `${Math.round(across ? frame.box.right - frame.box.left : frame.box.bottom - frame.box.top)} px`;
    const by = isPage
      ? `lies ${across ? "beside" : "above or below"} the screen of a phone, and the page cannot be scrolled there`
      : `is cut off by ${whereIs(owner)}, which is ${size} ${across ? "wide" : "high"} and cannot be scrolled there`;
    yield {
      code: "UNSEEN_CONTENT",
      why: "clipped",
      element,
      key: placeOf(owner),
      sure: letters >= (isPage ? 50 : 20) && !scrollsItself,
      text: `${excerpt(text)}, in ${whereIs(element)}, ${by}`,
    };
  }
}

// Content that is never revealed

const observed = new WeakSet();
spy(window.IntersectionObserver.prototype, "observe", (_, element) => {
  if (element?.nodeType === 1) observed.add(element);
});

const hiderOf = (element) =>
  [...upFrom(element)].findLast(
    (node) => Number(styleOf(node).opacity) === 0 || styleOf(node).visibility === "hidden",
  );
const classesIn = (selector) => [...selector.matchAll(/\.([\w-]+)/g)].map(([, name]) => name);

/* The words of which a script must have one, if it is ever to reveal the element. */
function waysToReveal(element, rules) {
  const ways = ["opacity", "visibility", "animate", "gsap", "AOS"];
  for (const { selectorText, style } of rules) {
    if (!style.opacity && !style.visibility && !style.animationName) continue;
    for (const selector of selectorText.split(",")) {
      const named = classesIn(selector);
      if (matchesSafely(element, selector)) {
        // A class that hides counts only if it does nothing else, and so is there to be taken off.
        if (style.length <= 3 || named.length > 1) ways.push(...named);
        continue;
      }
      const lacking = named.filter((name) => !element.closest(`.${window.CSS.escape(name)}`));
      const rest = selector
        .replace(/\.([\w-]+)/g, (whole, name) => (lacking.includes(name) ? ":is(*)" : whole))
        .replace(/\[[^\]]*\]/g, ":is(*)");
      if (!matchesSafely(element, rest)) continue;
      ways.push(
        ...lacking,
        ...[...selector.matchAll(/\[(?:data-)?(\w+)/g)].map(([, name]) => name),
      );
    }
  }
  return ways;
}

/* Text that keeps its place in the flow of the page, where a visitor sees a gap. */
function* gaps({ texts, legible, rules }) {
  const hidden = texts.filter(({ shown, element }) => !shown && !inspection.read.has(element));
  const share = totalLength(hidden) / totalLength(texts);
  const groups = Map.groupBy(hidden, ({ element }) => hiderOf(element));
  for (const [hider, inside] of [...groups].slice(0, 40)) {
    if (!hider || inside.every(({ cut }) => cut) || !WORDS.test(hider.textContent)) continue;
    const isWatched = Boolean(firstUp(hider, (node) => observed.has(node)));
    if (
      (isPlaced(hider) && !isWatched) ||
      pinOf(hider) ||
      hider.closest("[aria-hidden=true], [inert], svg")
    )
      continue;
    if (answersToPointing(hider, /opacity|visibility/, rules)) continue;
    const box = hider.getBoundingClientRect();
    if (box.height < 8 || legible.some(({ lines }) => areaOf(common(lines[0], box)) > 20)) continue;
    const { animationName, opacity } = styleOf(hider);
    const animations = hider.getAnimations();
    if (animations.length) continue;
    const lapsed = animationName !== "none" && inspection.count < 2;
    const isMost = share > 0.5 && totalLength(hidden) > 100 && !controls().length;
    const alike = [...groups].filter(([other]) => other && kindOf(other) === kindOf(hider));
    const isSeries =
      alike.length > 1 &&
      totalLength(alike.flatMap(([, within]) => within)) > 150 &&
      !legible.some(({ element }) => firstUp(element, (node) => kindOf(node) === kindOf(hider))) &&
      !inspection.excused.has(`hidden ${kindOf(inside[0].element)}`);
    const how = Number(opacity) ? "visibility: hidden" : "opacity: 0";
    const cause =
      animationName === "none"
        ? ""
        : `, and its animation “${animationName}” does not exist or does not hold its last frame`;
    yield {
      code: "UNSEEN_CONTENT",
      why: "hidden",
      element: inside[0].element,
      key: placeOf(hider),
      trial: hider,
      sure: isWatched || lapsed || isMost || (isSeries && inspection.count > 3),
      ways_to_reveal: totalLength(inside) >= 15 ? waysToReveal(hider, rules) : [],
      quiet: totalLength(inside) < 80,
      text: `${excerpt(inside[0].text)} never appears, even when scrolled to: ${whereIs(hider)} stays at ${how}${cause}`,
    };
  }
}

// Cards that turn over

const matrixOf = (element) => new window.DOMMatrix(styleOf(element).transform);
const isMirrored = (element) =>
  [...upFrom(element)].map(matrixOf).filter(({ a, b, c, d }) => a * d - b * c < 0).length % 2 === 1;

/* A card with two faces, of which neither can be read while it lies as it does. */
function* turnedCards({ elements, legible }) {
  const halfTurned = elements.filter(
    (element) => styleOf(element).transform.startsWith("matrix3d") && matrixOf(element).m33 < -0.99,
  );
  const cards = new Set(halfTurned.slice(0, 12).flatMap((each) => [each, each.parentElement]));
  for (const card of cards) {
    const faces = [...card.children].filter(isShown);
    if (faces.length !== 2 || card.getAnimations({ subtree: true }).length) continue;
    const [one, other] = faces.map((face) => face.getBoundingClientRect());
    if (areaOf(common(one, other)) < 0.8 * Math.max(areaOf(one), areaOf(other))) continue;
    const words = legible.filter(({ element, text }) => card.contains(element) && WORDS.test(text));
    if (!words.length || !faces.every((face) => face.textContent.trim())) continue;
    // Hit testing passes over a face that is turned away and hidden.
    const back = scrolledTo(card);
    const [layers] = layersAt([middleOf(card.getBoundingClientRect())]);
    back();
    const face = layers.map((layer) => faces.find((each) => each.contains(layer))).find(Boolean);
    const shown = words.filter(({ element }) => face?.contains(element));
    const isBlank = !face && faces.every(isMirrored) && !firstUp(card, (node) => styleOf(node).backfaceVisibility === "hidden");
    if (!isBlank && !(shown.length && shown.every(({ element }) => isMirrored(element)))) continue;
    yield {
      code: "UNSEEN_CONTENT",
      why: "turned",
      element: card,
      // The next press may turn it back.
      atOnce: true,
      sure: true,
      text: `The card ${whereIs(card)} shows ${isBlank ? "neither face" : `${excerpt(shown[0].text)} as in a mirror`}. It needs transform-style: preserve-3d, backface-visibility: hidden on both faces, and a half turn on its back`,
    };
  }
}

/* Things on top of each other. Geometry finds the pairs, and hit testing says which is in front. */

const MAX_HIT_TESTS = 40;
// Hit testing skips what taps pass through, which the eye does not.
const SOLID = new window.CSSStyleSheet();
SOLID.replaceSync("* { pointer-events: auto !important }");

/* What lies at these points, front to back. */
function layersAt(points) {
  const sheets = document.adoptedStyleSheets;
  if (!sheets.includes(SOLID)) sheets.push(SOLID);
  return points.map(({ x, y }) => document.elementsFromPoint(x, y));
}

function endHitTesting() {
  const at = document.adoptedStyleSheets.indexOf(SOLID);
  if (at >= 0) document.adoptedStyleSheets.splice(at, 1);
}

const middleOf = ({ left, top, right, bottom }, across = 0.5) => ({
  x: left + (right - left) * across,
  y: (top + bottom) / 2,
});
const isTurned = (element) =>
  firstUp(element, (node) => {
    const { transform, rotate, backfaceVisibility } = styleOf(node);
    const isFlat = transform === "none" || /^matrix\([\d.]+, 0, 0,/.test(transform);
    return !isFlat || rotate !== "none" || backfaceVisibility === "hidden";
  });
const isPlacedByScript = (element) =>
  firstUp(element, ({ style }) => style.left || style.top || style.transform || style.bottom);
const isAnimated = (element) =>
  firstUp(element, (node) =>
    node.getAnimations().some(({ playState, effect }) => {
      const moves = effect
        .getKeyframes()
        .some((frame) =>
          ["transform", "opacity", "left", "top", "translate"].some((name) => name in frame),
        );
      return playState === "running" && moves;
    }),
  );
/* The outermost box that holds `element` and not `other`. */
const branchOf = (element, other) =>
  [...upFrom(element)].findLast((node) => !node.contains(other)) ?? element;

function* overlappingTexts({ legible, papers }) {
  const words = legible.filter(
    ({ text, element }) => /[\p{L}\d]/u.test(text) && !element.closest("[aria-hidden=true], rt"),
  );
  const lines = words.flatMap((each) => each.lines.slice(0, 30).map((line) => ({ ...each, line })));
  lines.sort((a, b) => a.line.top - b.line.top);
  let tests = 0;
  for (const [index, a] of lines.entries()) {
    for (let next = index + 1; lines[next]?.line.top < a.line.bottom; next++) {
      const b = lines[next];
      const shared = common(a.line, b.line);
      const [low, high] = [a, b].map(({ line }) => line.bottom - line.top).sort((x, y) => x - y);
      const width = shared.right - shared.left;
      if (width < low || shared.bottom - shared.top < low * 0.4 || high > low * 2.6) continue;
      // The same words twice are a shadow, a glitch or a fill that grows.
      if (a.node !== b.node && (a.text.startsWith(b.text) || b.text.startsWith(a.text))) continue;
      if (++tests > MAX_HIT_TESTS) return;
      const pair = [a.element, b.element];
      const isFaint = (element) =>
        opacityOf(element) * inkOf(element)[3] < 0.5 ||
        meltsInto(inkOf(element), papersOf(element, papers));
      if (
        pair.some(
          (each) => isFaint(each) || isTurned(each) || isAnimated(each) || isForScreenReaders(each),
        )
      )
        continue;
      if (!bothShowAt(a, b)) continue;
      const isSprite = pair.some(isPlacedByScript);
      yield {
        code: "OVERLAP",
        why: "text",
        element: a.element,
        key: pair.map(placeOf).sort().join(),
        lasting: isSprite,
        sure:
          !pair.some(ofTheHouse) &&
          (!isSprite || WORDS.test(a.text + " " + b.text)) &&
          width >= low * 2,
        text:
          a.node === b.node
            ? `The lines of ${excerpt(a.text)}, in ${whereIs(a.element)}, are printed over each other`
            : `On a phone, ${excerpt(a.text)} in ${whereIs(a.element)} and ${excerpt(b.text)} in ${whereIs(b.element)} are printed over each other`,
      };
    }
  }
}

/* Whether two texts still cross when scrolled to, with nothing painted between or over them. */
function bothShowAt(a, b) {
  if (a.node === b.node) return true;
  const back = scrolledTo(pinOf(a.element) ? b.element : a.element);
  const crossing = linesOf(a.node)
    .slice(0, 30)
    .flatMap((line) =>
      linesOf(b.node)
        .slice(0, 30)
        .map((other) => common(line, other)),
    )
    .find(areaOf);
  const [layers = []] = crossing ? layersAt([middleOf(crossing)]) : [];
  back();
  const depths = [a, b].map(({ element }) => layers.indexOf(element));
  if (depths.includes(-1)) return false;
  return layers
    .slice(0, Math.max(...depths))
    .every((layer) => densityOf(layer) * opacityOf(layer) < 0.3);
}

/* Text under something opaque that is no dialog, card or curtain. */
function* coveredTexts({ legible, boxes }) {
  let tests = 0;
  for (const { element, node, lines, text } of legible) {
    if (!/[\p{L}\d]/u.test(text) || ofTheHouse(element) || inspection.uncovered.has(element))
      continue;
    const over = (line) =>
      boxes.some(
        ({ element: other, box }) =>
          areaOf(common(line, box)) > areaOf(line) * 0.25 &&
          !other.contains(element) &&
          !element.contains(other),
      );
    const index = Math.max(0, lines.findIndex(over));
    // A bar that is pinned to the screen can hide the last line of the page, far from where it is now.
    const isNearTheEnd =
      lines.at(-1).bottom + window.scrollY > document.documentElement.scrollHeight - 150;
    if (!lines.some(over) && !(isNearTheEnd && boxes.some(({ pinned }) => pinned))) {
      inspection.uncovered.add(element);
      continue;
    }
    if (++tests > MAX_HIT_TESTS) return;
    const back = scrolledTo(element);
    const line = linesOf(node).at(lines.some(over) ? index : -1);
    const stacks = line
      ? layersAt([0.1, 0.3, 0.5, 0.7, 0.9].map((across) => middleOf(line, across)))
      : [];
    back();
    const covers = stacks
      .map((layers) => layers.slice(0, Math.max(0, layers.indexOf(element))))
      .map((layers) =>
        layers.find(
          (layer) =>
            !layer.contains(element) &&
            !element.contains(layer) &&
            densityOf(layer) * opacityOf(layer) > 0.85,
        ),
      )
      .filter(Boolean);
    if (covers.length < 2) inspection.uncovered.add(element);
    const verdict = covers.length > 1 && judgeCover(element, covers[0], covers.length === 5, text);
    const areButtons =
      verdict && [element, covers[0]].every((each) => each.closest("button")) && covers.length < 5;
    if (verdict)
      yield {
        code: "OVERLAP",
        why: areButtons ? "buttons" : "covered",
        element,
        lasting: !areButtons,
        // A canvas or a picture may be transparent there.
        photo: is(covers[0], "canvas, img") && node,
        sure: verdict === "sure",
        text: `On a phone, ${excerpt(text)} in ${whereIs(element)} is ${covers.length === 5 ? "" : "partly "}hidden behind ${whereIs(covers[0])}, however the page is scrolled`,
      };
  }
}

/* Text behind the background of a box that holds it, or under that box's ::before or ::after. */
function* buriedTexts({ legible }) {
  const known = new Map();
  const burial = (node) => {
    if (known.has(node)) return known.get(node);
    const lid = ["::before", "::after"].find((pseudo) => {
      const style = styleOf(node, pseudo);
      if (style.content === "none" || !/absolute|fixed/.test(style.position)) return false;
      const fills = Number.parseFloat(style.height) > Math.min(node.clientHeight, 800) * 0.8;
      return fills && !(style.zIndex < 0) && densityOf(node, pseudo) * style.opacity > 0.9;
    });
    const how =
      styleOf(node).zIndex < 0 ? "has a negative z-index" : lid && `has a ${lid} in front`;
    known.set(node, how);
    return how;
  };
  for (const { element, node, text } of legible) {
    const holder = WORDS.test(text) && firstUp(element, burial);
    if (!holder || opacityOf(element) < 0.6 || inkOf(element)[3] < 0.6 || isTurned(element))
      continue;
    if (styleOf(holder).cursor === "pointer" || hears(holder, PRESSES) || isAnimated(element))
      continue;
    yield {
      code: "UNSEEN_CONTENT",
      why: "buried",
      element,
      lasting: true,
      photo: node,
      sure: !element.closest("[aria-hidden=true]"),
      text: `${excerpt(text)}, in ${whereIs(element)}, is painted over: ${tagOf(holder)} ${burial(holder)}`,
    };
  }
}

/* "sure", "weak", or nothing if the cover is evidently meant. */
function judgeCover(element, cover, wholly, text) {
  if ([element, cover].some((each) => isTurned(each) || isAnimated(each))) return null;
  if (element.closest("[aria-hidden=true], [inert]") || opacityOf(element) < 0.5) return null;
  const [under, above] = [branchOf(element, cover), branchOf(cover, element)];
  const box = above.getBoundingClientRect();
  const isLarge = areaOf(common(box, screenBox())) > areaOf(screenBox()) * 0.4;
  const buttons = [element, cover].map((each) => each.closest("button"));
  const isSprite = [element, cover].some(isPlacedByScript);
  if (ofTheHouse(cover)) return "weak";
  if (buttons.every(Boolean)) {
    const areLabelled = buttons.every((button) => WORDS.test(button.textContent));
    const isPad = buttons.every((button) => isPlaced(button) && labelOf(button).length < 3);
    if (above === buttons[1] || under === buttons[0] || !wholly)
      return (areLabelled && !isSprite) || (isPad && wholly && !isSprite) ? "sure" : null;
  }
  const isCurtain = [above, ...all("*", above)].some(
    (node) => is(node, CONTROLS) || hears(node, [...PRESSES, "pointermove"]),
  );
  if (pinOf(cover) && !pinOf(element) && box.height < screenBox().bottom / 4) {
    const matters =
      text.length > 40 || box.top < 20 || element.closest("h1, h2, h3, button, a, label");
    return matters && !element.closest("footer, .footer") ? "sure" : "weak";
  }
  if (isSprite || kindOf(under) === kindOf(above) || !WORDS.test(text)) return null;
  if (wholly) {
    if (isCurtain || above.textContent.trim()) return null;
    // A lid over an answer has the size of what it hides. A backdrop that came to the front is large.
    return isLarge && text.length > 12 ? "sure" : "weak";
  }
  return isLarge && isCurtain ? null : isCurtain && !is(above, "button") ? "weak" : "sure";
}

// An author's names for elements are English in a page of any language.
const ENDING_NAME =
  /(game|you)[-_ ]?(over|end|won|win|lost|lose)|victory|defeat|\b(end|win|lose|results?)[-_ ]?(screen|overlay|modal|sheet|panel)/i;

/* The sheet that ends a game, up before anyone has played. */
function* endingAtStart({ legible }) {
  if (inspection.count || inspection.touched || sharing.room) return;
  const shown = controls();
  const placed = new Set(
    legible.flatMap(({ element }) =>
      [...upFrom(element)].filter(
        (node) => isPlaced(node) || ENDING_NAME.test(`${node.id} ${node.classList}`),
      ),
    ),
  );
  for (const sheet of placed) {
    const box = sheet.getBoundingClientRect();
    if (
      areaOf(common(box, screenBox())) < 15_000 ||
      sheet.querySelector("canvas") ||
      isTurned(sheet)
    )
      continue;
    const own = shown.filter(({ element }) => sheet.contains(element));
    const [layers] = layersAt([middleOf(common(box, screenBox()))]);
    const inFront = layers
      .slice(0, layers.indexOf(sheet))
      .every((layer) => sheet.contains(layer) || densityOf(layer) * opacityOf(layer) < 0.5);
    if (own.length > 3 || !layers.includes(sheet) || !inFront || sheet === document.body) continue;
    const name = ENDING_NAME.exec(`${sheet.id} ${sheet.classList}`)?.[0];
    const letters = (text) => text.toLowerCase().replace(/\P{L}/gu, "");
    const saysItsName = name && letters(sheet.innerText).includes(letters(name));
    const offersAgain = own.some(({ label }) => RESTARTS.test(label) && !/reset|new/i.test(label));
    const starts = own.some(({ label }) => STARTS.test(label) && !RESTARTS.test(label));
    const covers =
      isPlaced(sheet) &&
      [
        ...shownCanvases(),
        ...shown.map(({ element }) => element),
        ...legible.map(({ element }) => element),
      ].some(
        (other) =>
          !sheet.contains(other) &&
          !ofTheHouse(other) &&
          areaOf(common(other.getBoundingClientRect(), box)),
      );
    if (
      !(saysItsName && (covers || own.length)) &&
      (starts || !((name && covers) || (offersAgain && (covers || name))))
    )
      continue;
    yield {
      code: "NOT_HIDDEN",
      why: "ending",
      element: sheet,
      atOnce: true,
      // One sheet may serve as both the start and the end, with new words each time.
      sure: Boolean(saysItsName || offersAgain || !own.length || /\b0\b/.test(sheet.innerText)),
      text: `${tagOf(sheet)}, with ${excerpt(sheet.innerText)}, is for the end of a game, and is on show before anyone has played`,
    };
    return;
  }
}

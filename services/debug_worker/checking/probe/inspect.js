/* Looks the page over between moves, and reports what stays wrong. A finder yields suspects:

   code, text    The finding. `why` and `key` (by default, the element's place) tell suspects apart.
   sure          The evidence is strong. Otherwise it is a hint, or nothing if `quiet`.
   atOnce        Report it now. Others must stay put for a second, unless the page is at rest.
   lasting       Report it only if it is there at every look, up to the last.
   photo         A text node that a screenshot must show to be unreadable.
   shade         Its colours. Suspects are alike only if these are the same.
   trial         An element that must stay hidden when it is scrolled to, at the last look.

   A suspect is withdrawn if it later comes right. `Suspect` in seen.py has the other fields. */

const FINDERS = [
  faintTexts,
  clippedTexts,
  gaps,
  failedReveals,
  failedHidings,
  unstyledHidings,
  buriedTexts,
  overlappingTexts,
  coveredTexts,
  endingAtStart,
  waitingSigns,
  emptyParts,
  brokenPictures,
  unseenOnCanvas,
  overlappingOnCanvas,
  shapesLostOnCanvas,
  turnedCards,
  refusedStyles,
];
const [MAX_GLANCES, MAX_PHOTOS, MAX_TRIALS, MAX_PER_FINDER] = [16, 8, 3, 12];
const inspection = {
  isOn: false,
  count: 0,
  glances: 0,
  changes: 0,
  photos: 0,
  touched: false,
  suspects: new Map(),
  // Kinds of element of which one came right, as the first of many spoilers does.
  excused: new Set(),
  told: new Set(),
  // Elements that have at some time been readable, shown, uncovered or filled.
  read: new WeakSet(),
  appeared: new WeakSet(),
  uncovered: new WeakSet(),
  filled: new WeakSet(),
};
for (const type of ["pointerdown", "keydown", "input"])
  listen(window, type, () => (inspection.touched = true));

function viewOfThePage() {
  const [texts, frames] = [laidOutTexts(), new Map()];
  for (const each of texts) {
    const cuts = each.lines.map((line) => frameCutting(line, framesAround(each.element, frames)));
    const lost = cuts.filter(Boolean);
    const share = lost.reduce((sum, cut) => sum + cut.lost, 0) / cuts.length;
    if (lost.length) each.cut = { ...lost[0], share };
    if (each.shown && !lost.length) {
      inspection.read.add(each.element);
      for (const node of upFrom(each.element)) inspection.appeared.add(node);
    }
    each.lines = lost.length < cuts.length ? each.lines.filter((_, at) => !cuts[at]) : each.lines;
  }
  const elements = everyElement().slice(0, MAX_INSPECTED);
  const boxes = elements
    .filter((element) => densityOf(element) > 0.85 && isShown(element))
    .map((element) => {
      const pinned = styleOf(element).position === "fixed";
      return { element, pinned, box: element.getBoundingClientRect() };
    });
  return {
    texts,
    legible: texts.filter(({ shown, cut }) => shown && !(cut?.share === 1 && cut.wholly)),
    elements,
    boxes,
    rules: cssRules().filter(({ selectorText, style }) => selectorText && style),
    papers: new Map(),
  };
}

function suspectsIn(view) {
  const found = new Map();
  try {
    for (const finder of FINDERS)
      for (const suspect of finder(view).take(MAX_PER_FINDER))
        found.set(`${suspect.why} ${suspect.key ?? placeOf(suspect.element)}`, suspect);
  } finally {
    endHitTesting();
  }
  return found;
}

let takePhoto = null;

/* The checker takes a screenshot, and says whether any letters stand out in it. Null if that would
   prove nothing now, since the text is under a sheet. */
async function isUnreadable(node, mayBeCovered) {
  const element = node.parentElement;
  if (!element?.isConnected || inspection.photos >= MAX_PHOTOS) return null;
  const back = scrolledTo(element);
  const line = linesOf(node)
    .map((each) => common(each, screenBox()))
    .find((each) => areaOf(each) > 20);
  const [layers = []] = line ? layersAt([middleOf(line)]) : [];
  endHitTesting();
  const isVeiled = layers
    .slice(0, layers.indexOf(element))
    .some(
      (layer) =>
        !layer.contains(element) &&
        !is(layer, "canvas") &&
        densityOf(layer) * opacityOf(layer) > 0.3,
    );
  let unreadable = null;
  const { offsetLeft, offsetTop, scale } = window.visualViewport;
  if (scale === 1 && layers.includes(element) && (mayBeCovered || !isVeiled)) {
    const [x, y] = [line.left - offsetLeft, line.top - offsetTop];
    const answer = new Promise((done) => (takePhoto = done));
    inspection.photos += 1;
    tell("photo", { x, y, width: line.right - line.left, height: line.bottom - line.top });
    unreadable = await answer;
  }
  back();
  return unreadable;
}

async function staysHidden(element) {
  for (const block of ["center", "start", "end"]) {
    bringIntoView(element, block);
    await painted();
    await wait(block === "center" ? 3000 : 600, 600);
    if (!element.isConnected || !hiderOf(element)) return false;
  }
  return true;
}

function withdraw(key, record) {
  record.withdrawn = true;
  if (record.reported) tell("withdrawn", { key });
}

/* Ends the case against those that are no longer suspects. */
function review(found, { texts }) {
  const readable = new Set(
    texts.filter(({ shown, cut }) => shown && !cut).map(({ element }) => element),
  );
  for (const [key, record] of inspection.suspects) {
    if (found.has(key) || record.withdrawn) continue;
    const { element, lasting, why } = record.suspect;
    const cameRight = why === "hidden" ? isShown(element) : readable.has(element);
    if (cameRight && /faint|clipped|hidden/.test(why)) inspection.excused.add(record.kind);
    if (lasting || (cameRight && !/ending|overridden|buttons|turned/.test(why))) withdraw(key, record);
  }
  for (const [key, record] of inspection.suspects)
    if (inspection.excused.has(record.kind) && !record.withdrawn && !record.suspect.trial)
      withdraw(key, record);
}

async function inspect({ last = false } = {}) {
  if (!inspection.isOn || hands.mouse || reporting.quiet || !document.body || clock.stopped) return;
  const view = viewOfThePage();
  const found = suspectsIn(view);
  const texts = newTexts(view);
  if (texts.length) tell("texts", { texts, untouched: !inspection.touched });
  review(found, view);
  const atRest =
    !isMoving() && !document.getAnimations().some(({ playState }) => playState === "running");
  let trials = 0;
  for (const [key, suspect] of [...found].sort(
    ([, a], [, b]) => Boolean(b.sure) - Boolean(a.sure),
  )) {
    const { element, lasting, atOnce, photo, trial, why } = suspect;
    const { width, height, left } = element.getBoundingClientRect();
    const shape = [width, height, left].map(Math.round).join() + (suspect.shade ?? "");
    const fresh = {
      suspect,
      shape,
      since: clock.now,
      looks: 0,
      kind: `${why} ${kindOf(element)}${suspect.shade ?? ""}`,
    };
    const record = inspection.suspects.get(key) ?? inspection.suspects.set(key, fresh).get(key);
    if (record.shape !== shape) Object.assign(record, { shape, since: clock.now });
    record.looks += 1;
    // What was sure at first sight stays so, unless it has to hold to the end.
    const sure = suspect.sure || (Boolean(trial || why === "waiting") && record.suspect.sure);
    if (record.withdrawn || record.reported || (inspection.excused.has(record.kind) && !trial))
      continue;
    const settled = atOnce || atRest || clock.now - record.since >= 1000;
    if (lasting || trial ? !last || record.looks < 4 : !settled) continue;
    if (trial && (++trials > MAX_TRIALS || !(await staysHidden(trial)))) continue;
    const unreadable = !photo || (await isUnreadable(photo, why === "covered"));
    if (unreadable === null) continue;
    if (!unreadable) {
      withdraw(key, record);
      // One legible text vouches for its like, which leaves screenshots for the others.
      inspection.excused.add(record.kind);
      continue;
    }
    record.reported = true;
    const { code, text, quiet, toggled_class, ways_to_reveal, names, url } = suspect;
    const [evidence, lasted] = [
      { toggled_class, ways_to_reveal, names, url },
      Boolean(lasting || trial),
    ];
    tell("suspect", { key, code, text, sure: Boolean(sure), quiet, lasted, ...evidence });
    // Screenshots are costly, and one finding of a kind is enough.
    if (photo && sure) inspection.photos += 2;
  }
  inspection.count += 1;
  inspection.changes = values.changes;
}

/* A page that defeats the inspection can still be played. */
async function inspectSafely(options) {
  try {
    await inspect(options);
  } catch (error) {
    tellOnce("fault", {
      code: "NOT_CHECKED",
      text: `The page's layout could not be inspected. ${error}`,
    });
  }
}

async function inspectAfter(move) {
  if (!/^(follow|act|pose|calculate|type)$/.test(move))
    await inspectSafely({ last: move === "leave" });
}

/* A look after one press, at a screen that the next press may leave. */
async function glance() {
  if (values.changes === inspection.changes) return;
  if (++inspection.glances <= MAX_GLANCES) await inspectSafely();
}

/* Words and shapes on a canvas that cannot be made out. Each finder yields suspects; see inspect.js. */

// The words drawn since the last shape, which could have covered any earlier ones.
const wordsInARow = [];

/* Called before each stroke. */
function notePainting(context, method, args) {
  noteBackdrop(context, method, args);
  if (!method.endsWith("Text")) return void (wordsInARow.length &&= 0);
  sampleCanvasText(context, method, String(args[0]), Number(args[1]), Number(args[2]));
}

// Words

const SAMPLED_DRAWS = [1, 2, 20, 45, 300];
// For each text, with its numbers left out: how often it was drawn, and why it could not be seen.
const canvasWords = new Map();

function sampleCanvasText(context, method, words, x, y) {
  const key = words.replace(/\d+/g, "0");
  if (!canvasWords.has(key) && (canvasWords.size > 60 || !WORDS.test(words))) return;
  const record = canvasWords.get(key) ?? canvasWords.set(key, { draws: 0, words }).get(key);
  const { canvas } = context;
  // An outline makes any colour readable.
  record.outlined ||= method === "strokeText";
  if (!SAMPLED_DRAWS.includes(++record.draws) || record.moves) return;
  const size = context.measureText(words);
  const matrix = context.getTransform();
  const corners = [
    { x: x - size.actualBoundingBoxLeft, y: y - size.actualBoundingBoxAscent },
    { x: x + size.actualBoundingBoxRight, y: y + size.actualBoundingBoxDescent },
  ].map((point) => matrix.transformPoint(point));
  const box = { left: corners[0].x, top: corners[0].y, right: corners[1].x, bottom: corners[1].y };
  const inside = common(box, { left: 0, top: 0, right: canvas.width, bottom: canvas.height });
  const moved = record.at !== undefined && record.at !== `${x} ${y}`;
  Object.assign(record, { canvas, at: `${x} ${y}` });
  record.moves = moved && !Number.isNaN(x + y);
  if (!matrix.b && context.globalAlpha > 0.9) noteCrossing(record, box);
  if (record.seen) return;
  if (Number.isNaN(x + y)) record.why = "is drawn at a position that is not a number";
  else if (!canvas.isConnected || matrix.b || matrix.c || moved || !areaOf(box)) record.seen = true;
  else if (areaOf(inside) < areaOf(box) * 0.3) {
    // A world that scrolls has signs far out, or is drawn through a camera.
    record.seen = Boolean(matrix.e || matrix.f) || box.left > canvas.width * 2;
    record.why = `is drawn at ${Math.round(box.left)}, ${Math.round(box.top)}, outside the canvas of ${canvas.width} × ${canvas.height}`;
  } else if (record.outlined) record.seen = true;
  else if (painting.skipped || !vanishesOn(context, inside))
    record.seen = !painting.skipped || !record.why;
  else record.why = `is drawn in ${context.fillStyle}, the colour of what is behind it`;
}

function noteCrossing(record, box) {
  const crosses = (other) =>
    other.at === clock.frames &&
    other.record.canvas === record.canvas &&
    // The same words twice are a shadow, or a fill that grows.
    !other.record.words.includes(record.words) &&
    !record.words.includes(other.record.words) &&
    Math.abs(Math.log((box.bottom - box.top) / (other.box.bottom - other.box.top))) < 1 &&
    areaOf(common(box, other.box)) > 0.35 * Math.min(areaOf(box), areaOf(other.box));
  const crossed = wordsInARow.find(crosses)?.record;
  if (crossed) Object.assign(record, { crossed, crossings: (record.crossings ?? 0) + 1 });
  wordsInARow.push({ record, box, at: clock.frames });
}

function vanishesOn(context, { left, top, right, bottom }) {
  const { fillStyle, globalAlpha, shadowBlur, globalCompositeOperation, canvas } = context;
  if (
    !/^#/.test(fillStyle) ||
    globalAlpha < 1 ||
    shadowBlur ||
    globalCompositeOperation !== "source-over"
  )
    return false;
  const [ink, [paper]] = [rgbaOf(fillStyle), papersOf(canvas)];
  try {
    const { data } = getImageData.call(
      context,
      left,
      top,
      Math.ceil(right - left),
      Math.ceil(bottom - top),
    );
    let [different, count] = [0, 0];
    for (let at = 0; at < data.length; at += 4 * Math.ceil(data.length / 1600), count++) {
      if (data[at + 3] < 255 && isPlaced(canvas) && !densityOf(canvas.parentElement)) return false;
      different += !looksTheSame(
        ink,
        blend([data[at], data[at + 1], data[at + 2], data[at + 3] / 255], paper),
      );
    }
    return different < count * 0.03;
  } catch {
    // A picture from another host makes the canvas unreadable.
    return false;
  }
}

function* unseenOnCanvas() {
  const unseen = [...canvasWords].filter(
    ([, { seen, why, canvas }]) => !seen && why && isShown(canvas),
  );
  for (const [key, { canvas, words, why }] of unseen)
    yield {
      code: "UNSEEN_CONTENT",
      why: "canvas",
      element: canvas,
      key,
      lasting: true,
      sure: unseen.length <= 3,
      text: `${excerpt(words)} cannot be seen on ${tagOf(canvas)}: it ${why}`,
    };
}

/* Labels that stay where they are, in the same frames. Many are a chart's, which may be crowded. */
function* overlappingOnCanvas() {
  for (const [key, { canvas, words, crossed, crossings, moves }] of canvasWords) {
    if (!(crossings >= 2) || moves || crossed.moves || !isShown(canvas)) continue;
    yield {
      code: "OVERLAP",
      why: "lettering",
      element: canvas,
      key,
      lasting: true,
      sure: canvasWords.size <= 12,
      text: `${excerpt(crossed.words)} and ${excerpt(words)} are printed over each other on ${tagOf(canvas)}`,
    };
  }
}

// Shapes

// `context` has just been filled from edge to edge, and has been given no other colour since.
const backdrop = { context: null, colour: "", pending: null };
// For each canvas, the shapes that were then filled.
const lostShapes = new Map();

spyOnProperty(CanvasRenderingContext2D.prototype, "fillStyle", "set", (context, value) => {
  if (context !== backdrop.context) return;
  // A canvas ignores what is no colour, and knows nothing of CSS variables.
  const isIgnored = /var\(|undefined|NaN/.test(value);
  if (!isIgnored) backdrop.context = null;
});

function noteBackdrop(context, method, [x, y, width, height]) {
  const { canvas } = context;
  // An outline would have shown it.
  if (backdrop.pending && !method.startsWith("stroke"))
    lostShapes.set(backdrop.pending, (lostShapes.get(backdrop.pending) ?? 0) + 1);
  backdrop.pending = null;
  const isWhole =
    method === "fillRect" && x === 0 && y === 0 && width >= canvas.width / 3 && height >= canvas.height / 3;
  if (!isWhole && context !== backdrop.context) return;
  const { fillStyle, globalAlpha, globalCompositeOperation, shadowBlur, filter } = context;
  const isPlain =
    /^#/.test(fillStyle) && globalAlpha === 1 && globalCompositeOperation === "source-over" && !shadowBlur && filter === "none";
  if (isWhole) {
    const { a, d, e, f } = context.getTransform();
    const covers = !e && !f && width * a >= canvas.width - 1 && height * d >= canvas.height - 1;
    Object.assign(backdrop, { context: isPlain && covers ? context : null, colour: fillStyle });
  } else if (isPlain && fillStyle === backdrop.colour && /^fill(Rect)?$/.test(method)) backdrop.pending = canvas;
  else backdrop.context = null;
}

function* shapesLostOnCanvas() {
  for (const [canvas, count] of lostShapes)
    if (count >= 100 && canvas.isConnected && isShown(canvas) && !ofTheHouse(canvas))
      yield {
        code: "UNSEEN_CONTENT",
        why: "shapes",
        element: canvas,
        atOnce: true,
        sure: true,
        text: `Shapes cannot be seen on ${tagOf(canvas)}: after the background is filled, they are filled in the same colour. Set fillStyle before them, to a plain colour and not a CSS variable`,
      };
}

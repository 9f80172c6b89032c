/* What is drawn on canvases. Once one has shown a picture, painting it can be skipped. */

const pictures = new WeakMap();
const painting = { skipped: false, readBack: false, strokes: 0, words: new Map() };
const { getImageData } = CanvasRenderingContext2D.prototype;

wrap(HTMLCanvasElement.prototype, "getContext", (original, canvas, args) => {
  const context = Reflect.apply(original, canvas, args);
  if (context && !pictures.has(canvas))
    pictures.set(canvas, {
      context,
      flat: args[0] === "2d",
      drawn: args[0] === "bitmaprenderer",
      strokes: 0,
      seen: -1,
      shades: new Set(),
    });
  return context;
});
spy(HTMLCanvasElement.prototype, "transferControlToOffscreen", (canvas) =>
  pictures.set(canvas, { drawn: true }),
);
// A game may find its collisions in the pixels.
spy(CanvasRenderingContext2D.prototype, "getImageData", () => (painting.readBack = true));

/* Counts a stroke, and says whether it needs to be painted. */
function stroke(context, cost) {
  const picture = pictures.get(context.canvas);
  painting.strokes += 1;
  clock.work += cost;
  if (picture) picture.strokes += 1;
  return !(picture?.drawn && painting.skipped && !painting.readBack);
}

const isPicture = (source) =>
  source?.naturalWidth || (source?.getContext && source.width && source.height);

// Arguments that would make a method throw are always passed on.
for (const [name, harmless] of Object.entries({
  fill: (args) => !args.length,
  stroke: (args) => !args.length,
  fillRect: (args) => args.length > 3,
  strokeRect: (args) => args.length > 3,
  clearRect: (args) => args.length > 3,
  fillText: (args) => args.length > 2,
  strokeText: (args) => args.length > 2,
  drawImage: (args) => [3, 5, 9].includes(args.length) && isPicture(args[0]),
  putImageData: () => false,
})) {
  const original = CanvasRenderingContext2D.prototype[name];
  const writes = name.endsWith("Text");
  CanvasRenderingContext2D.prototype[name] = function (...args) {
    if (writes) noteWords(String(args[0]));
    if (!guest && !reporting.quiet && !rehearsal.isOn) notePainting(this, name, args);
    if (name === "putImageData") clock.work += (args[0]?.data?.length ?? 0) / 40_000;
    if (stroke(this, 0.02) || !harmless(args)) original.apply(this, args);
  };
}

function noteWords(text) {
  if (!painting.words.has(text)) noteValue(text);
  if (painting.words.size > 500) painting.words.clear();
  painting.words.set(text, clock.now);
}

for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
  for (const name of [
    "drawArrays",
    "drawElements",
    "drawArraysInstanced",
    "drawElementsInstanced",
    "clear",
  ]) {
    wrap(prototype, name, (original, gl, args) => {
      if (!stroke(gl, 0.5)) return;
      Reflect.apply(original, gl, args);
      // WebGL clears its buffer once shown, so it cannot be read back later.
      const picture = pictures.get(gl.canvas);
      if (!picture || picture.drawn) return;
      if (name === "clear") picture.shades.add(String(gl.getParameter(gl.COLOR_CLEAR_VALUE)));
      picture.drawn =
        name === "clear" ? picture.shades.size > 1 : Boolean(gl.getParameter(gl.CURRENT_PROGRAM));
    });
  }
}

/* "drawn", "plain" if it has only ever been one colour, "stuck" if that is for all the page's
   efforts, or "empty". */
function stateOf(canvas) {
  const picture = pictures.get(canvas);
  if (!picture || !canvas.width || !canvas.height) return "empty";
  if (picture.flat && !picture.drawn && picture.seen !== picture.strokes) {
    picture.seen = picture.strokes;
    try {
      const pixels = new Uint32Array(
        getImageData.call(picture.context, 0, 0, canvas.width, canvas.height).data.buffer,
      );
      if (pixels[0]) picture.shades.add(pixels[0]);
      picture.drawn = picture.shades.size > 1 || pixels.some((pixel) => pixel !== pixels[0]);
    } catch {
      picture.drawn = true;
    }
  }
  if (picture.drawn) return "drawn";
  return !picture.shades.size ? "empty" : picture.strokes > 300 ? "stuck" : "plain";
}

const shownCanvases = () =>
  all("canvas").filter((canvas) => isShown(canvas) && !ofTheHouse(canvas));

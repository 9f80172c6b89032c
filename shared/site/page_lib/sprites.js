/* Fluent Emoji as sprites. The script's tag names them, as in data-sprites="🐱 ⭐", so that they
   are copied to the site with the page, and one that does not exist shows as soon as it opens. */
(() => {
  "use strict";

  const PIXELS = 128;
  const script = document.currentScript;
  const folder = new URL("../fluent-emoji-1.2.6/", script.src);
  const bare = (emoji) => String(emoji).replaceAll("\ufe0f", "");
  const declared = new Set(bare(script.dataset.sprites ?? "").split(/[\s,]+/).filter(Boolean));
  const bitmaps = new Map();

  /* Canvases, because a browser would paint an SVG afresh for every frame. One that was not
     declared is the device's own emoji, so a game never stops for want of a picture. */
  function image(name) {
    const emoji = bare(name);
    if (!bitmaps.has(emoji)) {
      const bitmap = Object.assign(document.createElement("canvas"), { width: PIXELS, height: PIXELS });
      if (!declared.has(emoji)) {
        const style = { font: `${PIXELS * 0.75}px sans-serif`, textAlign: "center", textBaseline: "middle" };
        Object.assign(bitmap.getContext("2d"), style).fillText(name, PIXELS / 2, PIXELS * 0.54);
      }
      bitmaps.set(emoji, bitmap);
    }
    return bitmaps.get(emoji);
  }

  function url(name) {
    if (!declared.has(bare(name))) return image(name).toDataURL();
    const codes = [...bare(name)].map((each) => each.codePointAt(0).toString(16).padStart(4, "0"));
    return new URL(`${codes.join("-")}.svg`, folder).href;
  }

  const load = (emoji) => new Promise((resolve) => {
    const picture = new Image();
    // In a sandboxed frame the site is another origin, and WebGL refuses a tainted canvas.
    picture.crossOrigin = "anonymous";
    picture.onload = () => resolve(image(emoji).getContext("2d").drawImage(picture, 0, 0, PIXELS, PIXELS));
    picture.onerror = () => {
      declared.delete(emoji);
      bitmaps.delete(emoji);
      reportError(new Error(`There is no sprite for ${emoji} in data-sprites. Use another emoji.`));
      resolve();
    };
    picture.src = url(emoji);
  });

  function draw(context, emoji, x, y, size = 32, angle = 0) {
    context.save();
    context.translate(x, y);
    context.rotate(angle);
    context.drawImage(image(emoji), -size / 2, -size / 2, size, size);
    context.restore();
  }

  window.Sprite = { draw, image, url, ready: Promise.all([...declared].map(load)) };
})();

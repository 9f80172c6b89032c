/* All that a page sees. */

window.Kit = {
  onStart, showOverlay, hideOverlay, pause,
  onDirection, onAction,
  canvas, point, loop, text, load, save, story,
  score, list, room, expose,
  onTap: (callback) => onPointer("pointerdown", callback),
  onDrag: (callback) => onPointer("pointermove", callback),
  onRelease: (callback) => onPointer("pointerup", callback),
  // A canvas cannot read CSS variables itself.
  colors: Object.fromEntries(
    ["bg", "panel", "line", "blue", "cyan", "red", "text", "dim"].map((name) => [name, variable(name)]),
  ),
  get me() { return me(); },
  get playing() { return playing(); },
  get calm() { return calm(); },
  // Reading the held state is asking for directions too.
  get held() {
    once("held", wireDirections);
    return held;
  },
};

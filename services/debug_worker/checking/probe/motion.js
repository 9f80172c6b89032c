/* The trial of a page's pace: how things move and when words change, at one refresh rate. */

const MAX_TRACKS = 400;
const MAX_WORDS = 1500;
const EARLY_MOVES = 10;
// A longer way is a jump to another place, and a longer time is a rest.
const [MAX_MOVE_PX, MAX_GAP_MS] = [100, 350];
const MOTION_WORK = 3000;

class Motion {
  tracks = new Map();
  // When each text first showed, by its place and its words.
  words = new Map();
  // What was drawn in this frame, by its look. The nth of a look is taken to be the same thing.
  drawn = new Map();
  counts = new Map();
  frame = 0;
  follows = true;
  since = clock.now;

  say(place, text) {
    const words = `${place}\n${oneLine(text).slice(0, 80)}`;
    if (this.words.size < MAX_WORDS && !this.words.has(words))
      this.words.set(words, clock.now - this.since);
  }

  put(look, x, y, size) {
    if (!this.drawn.has(look)) this.drawn.set(look, []);
    this.drawn.get(look).push({ x, y, size });
  }

  hasMoved() {
    return [...this.tracks.values()].some(({ moves }) => moves > 2);
  }

  endFrame() {
    this.frame += 1;
    for (const [look, things] of this.drawn) {
      const sameThings = this.counts.get(look) === things.length;
      this.counts.set(look, things.length);
      things.slice(0, 100).forEach((thing, index) => this.follow(`${look} ${index}`, thing, sameThings));
    }
    this.drawn.clear();
  }

  follow(name, { x, y, size }, isTheSame) {
    const track = this.tracks.get(name);
    if (!track) {
      const fresh = { x, y, size, dx: 0, dy: 0, moves: 0, turns: 0, distance: 0, time: 0, early: [] };
      if (this.tracks.size < MAX_TRACKS) this.tracks.set(name, { ...fresh, steered: false });
      return;
    }
    const [dx, dy] = [x - track.x, y - track.y];
    const way = Math.hypot(dx, dy);
    Object.assign(track, { x, y });
    if (!(way > 0.001) || way > MAX_MOVE_PX || !isTheSame) return;
    const gap = clock.now - track.movedAt;
    if (gap < MAX_GAP_MS) {
      track.moves += 1;
      track.turns += dx * track.dx + dy * track.dy < 0;
      track.distance += way;
      track.time += gap;
      if (track.early.length < EARLY_MOVES) track.early.push([way, this.frame - track.movedIn]);
    } else if (!track.moves) {
      track.steered = ARROWS.includes(latestInput.name) && clock.now - latestInput.at < 70;
    }
    Object.assign(track, { dx, dy, movedAt: clock.now, movedIn: this.frame });
  }
}

function watchCanvases(motion) {
  const { prototype } = CanvasRenderingContext2D;
  const scales = new Map();
  let path = null;
  const put = (pen, kind, x, y, size) => {
    if (!motion.follows || !pen.canvas.isConnected) return;
    if (!scales.has(pen))
      scales.set(pen, ofTheHouse(pen.canvas) ? 0 : pen.canvas.clientWidth / pen.canvas.width);
    const [scale, { a, b, c, d, e, f }] = [scales.get(pen), pen.getTransform()];
    if (!scale) return;
    const look = kind === "image" ? kind : `${kind} ${kind === "stroke" ? pen.strokeStyle : pen.fillStyle}`;
    const shownSize = Math.abs(size) * Math.hypot(a, b) * scale;
    motion.put(look, (a * x + c * y + e) * scale, (b * x + d * y + f) * scale, shownSize);
  };
  const extend = (x, y, size) => {
    path ??= { x, y, size };
    path.size = Math.max(path.size, size, Math.min(Math.abs(x - path.x), Math.abs(y - path.y)));
  };
  const narrowSide = (width, height) => Math.min(Math.abs(width), Math.abs(height));
  spy(prototype, "beginPath", () => (path = null));
  for (const name of ["moveTo", "lineTo"]) spy(prototype, name, (_, x, y) => extend(x, y, 0));
  for (const name of ["arc", "ellipse"]) spy(prototype, name, (_, x, y, r) => extend(x, y, 2 * r));
  for (const name of ["rect", "roundRect"])
    spy(prototype, name, (_, x, y, w, h) => extend(x, y, narrowSide(w, h)));
  for (const name of ["fill", "stroke"])
    spy(prototype, name, (pen) => path && put(pen, name, path.x, path.y, path.size));
  for (const name of ["fillRect", "strokeRect"])
    spy(prototype, name, (pen, x, y, w, h) => put(pen, name, x, y, narrowSide(w, h)));
  spy(prototype, "drawImage", (pen, image, ...args) => {
    const [x, y, size = image?.width] = args.length > 4 ? args.slice(4) : args;
    put(pen, "image", x, y, size);
  });
  spy(prototype, "fillText", (pen, text, x, y) => {
    // A lone character is a sprite, or a drop of digital rain.
    if (/\d|\w\w/.test(text)) motion.say(`canvas ${Math.round(y / 30)}`, text);
    else put(pen, "text", x, y, Number(/([\d.]+)px/.exec(pen.font)?.[1]));
  });
}

/* Returns the function to call in each frame. Positions are read from what the page wrote, as
   its CSS transitions would blur them. */
function watchElements(motion) {
  const touched = new Map();
  const known = new WeakMap();
  let count = 0;
  const note = (records) => {
    for (const { target, type, attributeName } of records) {
      const element = type === "characterData" ? target.parentElement : target;
      if (element?.nodeType === 1) touched.set(element, touched.get(element) || !attributeName);
    }
  };
  const observer = new MutationObserver(note);
  observer.observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
  const number = (...texts) => texts.reduce((sum, text) => sum + (Number.parseFloat(text) || 0), 0);
  return () => {
    note(observer.takeRecords());
    for (const [element, hasNewText] of [...touched].slice(0, 60)) {
      if (!element.isConnected || ofTheHouse(element)) continue;
      if (!known.has(element)) known.set(element, { look: `element ${count++}`, place: placeOf(element) });
      const facts = known.get(element);
      const { style, textContent } = element;
      const mayHaveAppeared = facts.state !== (facts.state = [element.hidden, element.classList, style.display].join());
      if ((hasNewText || mayHaveAppeared) && /\w/.test(textContent) && element.checkVisibility())
        motion.say(facts.place, textContent);
      const attribute = (name) => element.getAttribute(name);
      const [, axis, a, b] =
        /translate(\w*)\(([^,) ]+)[, ]*([^,)]*)/.exec(style.transform || attribute("transform")) ?? [];
      const x = number(style.left, style.right, attribute("x"), attribute("cx"), axis !== "Y" && a);
      const y = number(style.top, style.bottom, attribute("y"), attribute("cy"), axis === "Y" ? a : b);
      if (!motion.follows || !(x || y)) continue;
      facts.size ??= element.getBoundingClientRect().height;
      motion.put(facts.look, x, y, facts.size);
    }
    touched.clear();
  };
}

/* Things are followed for `follow` milliseconds, and words for `listen`. Heavy pages stop sooner. */
trials.pace = async (_, { hertz, follow, listen: listenFor }) => {
  const starts = await openingScreen();
  // Only from here, so that both rates begin with the same page.
  clock.frameMs = 1000 / hertz;
  const started = Boolean((await useFirst(starts)) || (await leaveTheLobby()));
  const surface = board();
  const takesInput = hearsKeys() || Boolean(surface && hears(surface, [...PRESSES, "touchmove", "pointermove", "mousemove"]));
  const motion = new Motion();
  watchCanvases(motion);
  const readElements = watchElements(motion);
  (function sample() {
    frameRequests.set(++lastId, sample);
    readElements();
    motion.endFrame();
  })();

  const limit = clock.work + MOTION_WORK;
  const until = async (time) => {
    while (clock.now - motion.since < time - 1 && clock.work < limit && !clock.stopped)
      await wait(Math.min(500, time - (clock.now - motion.since)), 500);
  };
  const steer = async () => {
    for (const name of hearsKeys() ? ["ArrowRight", "ArrowLeft", "ArrowUp"] : []) await hitKey(name, 200);
  };
  const tapTheBoard = async () => {
    if (surface?.localName !== "canvas" || (await tapCentre(surface))) return;
    // "Tap to begin" may lie over it.
    await tapCentre(reach(surface).cover);
  };
  if (takesInput) {
    // Many games wait for a first tap or key.
    await tapTheBoard();
    if (hearsKeys()) await hitKey(" ");
    await steer();
    // Again, in case there was a countdown.
    await until(follow * 0.7);
    if (!motion.hasMoved()) await tapTheBoard();
    await steer();
  }
  const isAGame = started || takesInput;
  await until(isAGame ? follow : Math.min(follow, 1000));
  const followed = clock.now - motion.since;
  motion.follows = false;
  if (isAGame && (motion.hasMoved() || motion.words.size > 3)) await until(listenFor);
  if (outside.again) motion.say("page", "reloads");
  return {
    started,
    followed,
    takes_input: takesInput,
    words: Object.fromEntries(motion.words),
    tracks: Object.fromEntries([...motion.tracks].filter(([, { moves, size }]) => moves >= 3 && size >= 0)),
  };
};

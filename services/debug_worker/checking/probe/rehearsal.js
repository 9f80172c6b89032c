/* One fixed routine on a fresh page, with a trace of what could be noticed after each step. The clock
   and chance are the same each time, so two traces differ only by what was left out of one. */

const rehearsal = { isOn: false };
const [MAX_IN_A_ROUND, MAX_PARTNERS, ALIKE_IN_A_ROUND] = [14, 8, 3];
const MAX_REHEARSAL_WORK = 9000;
const STEERING_KEYS = [...ARROWS, " "];
// Something for a tool to split, sort, trim and weed out.
const UNTIDY_LIST = " Wren  Lee, 7\nbo\n\nAda.\nbo\nCy\nEli ";
// Thrown to end the routine early.
const ENDED = Symbol("ended");

/* The page as it is written, but for what only a screen reader or a script would read. */
const markup = () =>
  hashOf(document.documentElement.outerHTML.replace(/ (aria-[\w-]+|data-[\w-]+|title)="[^"]*"/g, ""));

function isUncovered(element) {
  bringIntoView(element, "nearest");
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(elementAt(left + width / 2, top + height / 2));
}

/* A font is fetched when it is first needed, in real time, and changes the size of its text. */
async function fontsLoaded() {
  document.documentElement.getBoundingClientRect();
  if (document.fonts.status === "loading") await Promise.race([document.fonts.ready, sleep(3000)]);
}

/* Another text of the same form: a colour stays a colour, and a time a time. */
const altered = (text) =>
  text.replace(/[\p{L}\d](?=[^\p{L}\d]*$)|$/u, (last) => ({ 1: "2", e: "a" })[last] ?? (/\d/.test(last) ? "1" : "e"));

class Routine {
  trace = [];
  uses = {};
  wrote = [];
  isInPlay = false;
  facts = { started: false, moved: false, arrows: 0, has_board: false, opaque: false };

  /* `vary` is the key of a control, "arrows" for a D-pad, or "steering" for that, keys and the board.
     It is pressed `times` times where the routine has one press. A field gets other values. */
  constructor({ suspects, thorough, vary = null, times = 0, against = null }) {
    Object.assign(this, { suspects, thorough, vary, times, against, differs: false });
  }

  isVaried(control) {
    if (this.vary === "steering") return isArrow(control);
    return this.vary === "arrows" ? isArrow(control) : control.key === this.vary;
  }

  note() {
    document.activeElement?.blur();
    this.facts.opaque ||= isOpaque();
    if (this.facts.opaque || !goesOn() || clock.work > MAX_REHEARSAL_WORK) throw ENDED;
    const picture = pixels();
    const seen = { page: `${appearance()} ${picture}`, picture, heard: sensed(), fields: hashOf(fieldValues()) };
    const other = this.against?.[this.trace.length];
    this.facts.changed_in_play ||= this.isInPlay && seen.page !== this.trace.at(-1).page;
    this.facts.picture_changed ||= this.isInPlay && picture !== this.trace.at(-1).picture;
    this.trace.push(seen);
    // A field that is given other values differs in those, and a beep is not steering.
    const steers = /^(arrows|steering)$/.test(this.vary) && this.facts.has_board && this.facts.started;
    const parts = ["page", !this.variesAField && "fields", !steers && "heard"].filter(Boolean);
    if (this.against && parts.some((part) => other?.[part] !== seen[part])) {
      this.differs = true;
      throw ENDED;
    }
    return seen.page;
  }

  async use(control, round) {
    const { element, key: name, role } = control;
    const at = element.isConnected && isShown(element) && reach(element).point;
    if (!at) return false;
    const [varied, suspect] = [this.isVaried(control), this.suspects.includes(name)];
    const written = suspect && !this.vary ? markup() : null;
    this.uses[name] = (this.uses[name] ?? 0) + 1;
    this.facts.started ||= role === "start";
    this.variesAField ||= varied && (role === "field" || is(element, "input, label"));
    if (role === "field") this.fill(control, [0.38, 0.9, 0.15][round % 3] * (varied ? 0.45 : 1), round);
    else await this.press(at, varied ? this.times : 1);
    await settle();
    await fontsLoaded();
    if (written !== null && markup() !== written && !runsByItself()) this.wrote.push(name);
    // A flash that is over before the next step.
    if (suspect) this.note();
    await this.pause();
    return true;
  }

  /* It takes the same time, however many presses there are. */
  async press(at, times) {
    if (!times) await wait(HOLD_MS);
    for (let count = 0; count < times; count++) await gesture(at, null, HOLD_MS / times);
  }

  fill(control, share, round) {
    let text = sampleFor(control, share);
    if (control.kind === "select" && this.isVaried(control)) text = null;
    const isFree = /^(text|search|textarea)$/.test(control.kind) && /^\d+$/.test(text) && text !== control.element.defaultValue;
    if (isFree && round === 1 && !control.element.inputMode) text = this.isVaried(control) ? "light" : "crane";
    // Most samples are always the same, and may be what the field holds already.
    else if (!isFree && this.isVaried(control) && /^(text|search|textarea)$/.test(control.kind)) text = altered(text);
    if (control.kind === "textarea" && round === 2 && !this.isVaried(control)) text = UNTIDY_LIST;
    if (text !== null) fill(control.element, text);
  }

  async pause() {
    await wait(frameRequests.size ? 150 : 450);
    this.note();
  }

  async idle(ms) {
    const [before, heard, strokes] = [this.note(), sensed(), strokesShown()];
    for (const share of [0.13, 0.87]) {
      await wait(ms * share, Math.max(SLICE_MS, ms / 20));
      this.facts.moved = this.note() !== before || this.facts.moved;
    }
    this.facts.redraws ||= this.isInPlay && strokesShown() > strokes + ms / 100;
    // Music is not a game that stands still.
    this.facts.changed_in_play ||= this.isInPlay && sensed() !== heard;
  }

  shown(...roles) {
    return controls()
      .filter(({ role, key }) => roles.includes(role) && !memory[key]?.heavy)
      .sort((a, b) => roles.indexOf(a.role) - roles.indexOf(b.role));
  }

  /* Controls come and go, so each press has a fresh survey. */
  async each(roles, round) {
    const [tried, alike] = [new Set(), new Map()];
    for (let count = 0; count < MAX_IN_A_ROUND + this.suspects.length; count++) {
      const isDue = (control) =>
        this.suspects.includes(control.key) ||
        (count < MAX_IN_A_ROUND && (alike.get(likeness(control)) ?? 0) < ALIKE_IN_A_ROUND);
      const due = this.shown(...roles).filter((control) => !tried.has(control.key) && isDue(control));
      let used = null;
      for (const control of (round % 2 ? due.toReversed() : due).slice(0, 30))
        if ((await this.use(control, round)) && (used = control)) break;
      if (!used) return;
      tried.add(used.key);
      alike.set(likeness(used), (alike.get(likeness(used)) ?? 0) + 1);
    }
  }

  async steer(round) {
    const surface = board();
    const isLeftOut = this.vary === "steering";
    const arrows = this.shown("play").filter(isArrow);
    const boards = [...shownCanvases(), ...all(".kit-grid").filter(isShown)].filter(
      (each) => each.clientWidth * each.clientHeight > 30_000,
    );
    // Under a menu or a page of rules, a game rightly waits.
    const isOpen = boards.some(isUncovered);
    this.facts.has_board ||= isOpen;
    this.facts.expects_motion ||= isOpen && (arrows.length > 1 || hearsKeys() || runsByItself());
    let pressed = 0;
    for (const control of round % 2 ? arrows.toReversed() : arrows) pressed += await this.use(control, round);
    if (isOpen || !boards.length) this.facts.arrows = Math.max(this.facts.arrows, pressed);
    for (const name of hearsKeys() ? STEERING_KEYS : []) {
      await (isLeftOut ? wait(HOLD_MS) : hitKey(name, HOLD_MS));
      await this.pause();
    }
    if (!surface || surface === document.body) return;
    for (let count = 0; count < (frameRequests.size || !round ? 3 : 10); count++) {
      bringIntoView(surface, "nearest");
      const { left, top, width, height } = surface.getBoundingClientRect();
      const spot = () => ({ x: left + width * chance(), y: top + height * chance() });
      const [from, to] = [spot(), count % 3 === 1 ? spot() : null];
      const hit = elementAt(from.x, from.y);
      if (!surface.contains(hit) || hit.closest(`a, ${CONTROLS}`)?.matches(":not(canvas)")) continue;
      await (isLeftOut ? wait(90) : gesture(from, to, 90));
      await this.pause();
    }
  }

  async start(round) {
    const starts = this.shown("start").filter(({ label }) => !/\bhow\b/i.test(label));
    for (const control of starts) if (await this.use(control, round)) break;
  }

  async round(number) {
    await this.each(["field"], number);
    const before = pixels();
    await this.start(number);
    // A Start that draws its result at once has nothing more to do.
    if (!number) this.facts.expects_motion ||= pixels() === before;
    // What Start itself does, such as fading its sheet out, is no part of play.
    if (this.facts.started && !number) await wait(this.thorough ? 1000 : 200);
    this.note();
    this.isInPlay = true;
    await this.idle(number === 1 ? 3500 : 200);
    await this.steer(number);
    this.isInPlay = false;
    const drawn = pixels();
    await this.each(["play"], number);
    if (pixels() !== drawn) Object.assign(this.facts, { changed_in_play: true, picture_changed: true });
    await this.each(["stop", "restart"], number);
    if (!this.suspects.length) return;
    // A game may have been over by the time that their turn came.
    await this.start(number);
    await this.useNamed(this.suspects, number);
  }

  /* Each suspect straight after each other control, since Undo or Reset needs something to undo. */
  async pairs() {
    const others = this.shown("play", "start").filter(({ key }) => !this.suspects.includes(key));
    for (const [number, { key }] of others.slice(0, MAX_PARTNERS).entries()) {
      await this.each(["field"], number);
      await this.useNamed([key, ...(number % 2 ? this.suspects.toReversed() : this.suspects)], number);
    }
  }

  async useNamed(keys, round) {
    for (const name of keys) {
      const control = this.shown("play", "start", "stop", "restart").find(({ key }) => key === name);
      if (control) await this.use(control, round);
    }
  }

  async perform() {
    await painted();
    // Off the beat of the frames, so that rounding never moves one from a step to the next.
    await wait(601.3);
    for (let second = 0; second < 20 && !controls().some(({ element }) => reach(element).point); second++)
      await wait(1000);
    await painted();
    await fontsLoaded();
    await this.round(0);
    if (!this.thorough) return;
    await this.round(1);
    if (this.suspects.length && !frameRequests.size) await this.pairs();
    await this.round(2);
    await this.idle(frameRequests.size ? 2000 : 65_000);
  }
}

/* The answer is a `Rehearsal` of `inert.py`. */
moves.rehearse = async (options) => {
  rehearsal.isOn = true;
  [outside.reloads, painting.skipped] = [false, false];
  const routine = new Routine(options);
  try {
    await routine.perform();
  } catch (error) {
    // A canvas with another host's picture on it cannot be read.
    if (error !== ENDED && error?.name !== "SecurityError") throw error;
    routine.facts.opaque ||= error !== ENDED;
  }
  const { trace, uses, differs, facts, wrote } = routine;
  const finished = goesOn() && !facts.opaque && clock.work <= MAX_REHEARSAL_WORK;
  return stringify({ trace, uses, differs, wrote, finished, ...facts });
};

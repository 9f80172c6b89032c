/* Each of the `moves` is one call from the checker, which keeps `memory` for us
   because a page that reloads itself starts the probe afresh. */

const MAX_EXPLORED = 70;
// A grid of a hundred cells is one control as far as faults go.
const MAX_ALIKE = 6;
const [SHORT_PLAY, BOARD_SIZE] = [110, 9];
const ARROWS = ["ArrowUp", "ArrowLeft", "ArrowDown", "ArrowRight"];
const GAME_KEYS = [...ARROWS, " ", ...ARROWS, " ", "Enter"];
// What pauses a game is pressed twice.
const OTHER_KEYS = [
  ..."wasdetoinrhlcumfgybvkxjqz1234567890",
  ...["Backspace", "Shift", "Enter", "p", "p", "Escape", "Escape"],
];

const moves = {
  /* A splash screen or an intro gets a while to go by. */
  async arrive() {
    await painted();
    await wait(600);
    for (let second = 0; second < 20 && goesOn(); second++) {
      const shown = survey();
      if (shown.length ? shown.slice(0, 30).some(pointFor) : hasContent(shownTexts())) break;
      if (second % 4 === 3 && board()) await touchBoard(board());
      await wait(1000);
    }
    bringIntoView(document.documentElement, "start");
    look();
  },

  async start() {
    const shown = survey();
    const starts = shown.filter(({ role, record }) => role === "start" && !record.heavy);
    if (starts.length && !lobbyButton()) await fillIn(shown);
    if (await useFirst(starts)) await wait(700);
    // A room's lobby can come after a screen of the page's own.
    if (await leaveTheLobby()) await wait(700);
    look();
  },

  async pose() {
    if (sharing.rules?.bot) await playForThePicture();
    scrollWindow({ top: 0, behavior: "instant" });
    document.activeElement?.blur();
    // Those who press Play on the card will not be alone.
    for (const note of all(".kit-alone, .kit-strip")) note.style.visibility = "hidden";
    advise();
  },

  /* On a keypad, a sum that has an answer. Pressing keys at random will sooner or later divide 0
     by 0, and NaN is then no fault. */
  async calculate() {
    const keys = survey();
    const sum = ["7", "+", "2", "="].map((sign) =>
      keys.find(({ element }) => element.textContent.trim() === sign),
    );
    if (!sum.every(Boolean)) return;
    for (const control of sum) await use(control);
    await wait(300);
    memory.keypad = {
      label: "",
      role: "keypad",
      is_button: false,
      presses: 0,
      wired: true,
      obstacles: [],
    };
  },

  /* Every control once, fields first. They come and go, so each press has a fresh survey. */
  async explore({ roles, limit = MAX_EXPLORED, again = false, backwards = false }) {
    const alike = new Map();
    const tried = new Set();
    const reopened = new Set();
    for (let count = 0; count < limit && goesOn(); count++) {
      const shown = survey();
      const due = (backwards ? shown.toReversed() : shown)
        .filter(
          (control) =>
            roles.includes(control.role) &&
            !tried.has(control.key) &&
            (again ? !control.record.heavy : !control.record.presses),
        )
        .filter((control) => (alike.get(likeness(control)) ?? 0) < MAX_ALIKE)
        .sort((a, b) => roles.indexOf(a.role) - roles.indexOf(b.role));
      if (due.length && roles.includes("field") && due[0].role !== "field") await fillIn(shown);
      let used = null;
      for (const control of due.slice(0, 40)) if ((await use(control)) && (used = control)) break;
      if (!used && !again && (await reopenMenu(shown, roles, reopened))) {
        await wait(400);
        continue;
      }
      if (!used) break;
      tried.add(used.key);
      alike.set(likeness(used), (alike.get(likeness(used)) ?? 0) + 1);
      if (
        is(used.element, "input") &&
        used.role === "field" &&
        !used.element.form &&
        hears(used.element, ["keydown", "keyup", "keypress"])
      ) {
        step("press the Enter key");
        await key("Enter");
      }
      await wait(400);
      await glance();
    }
    look();
  },

  /* Play at random, until `work` is used up or nothing has happened for a while. */
  async play({ work, rounds }) {
    // Several visitors will play a room's game to its end.
    if (sharing.room && !guest) [work, rounds] = [work / 3, Math.min(rounds, 60)];
    const limit = clock.work + work;
    hands.hurried = true;
    let [shown, surface, stale] = [[], null, 0];
    for (let round = 0; round < rounds && clock.work < limit && stale < 30 && goesOn(); round++) {
      const live =
        frameRequests.size > 0 || [...timers.values()].some(({ every }) => every && every < 400);
      const before = values.changes + painting.strokes;
      if (!live || round % 3 === 0)
        [shown, surface] = [survey().filter(({ record }) => !record.heavy), board()];
      // A board of cards or cells takes hundreds of moves to end. Other pages need fewer.
      if (
        round > SHORT_PLAY &&
        !live &&
        shown.filter(({ role }) => role === "play").length < BOARD_SIZE
      )
        break;
      const ofRole = (...roles) => shown.filter(({ role }) => roles.includes(role));
      const fresh = ofRole("start", "restart").filter(
        ({ record }) => (record.fresh && round > 0) || stale % 10 === 9,
      );
      const pressable = ofRole("play", "field");
      const ways = [
        pressable.length && "press",
        pressable.length > 5 && "press",
        hearsKeys() && "key",
        surface && (surface !== document.body || !pressable.length) && "board",
      ].filter(Boolean);
      if (!ways.length && !ofRole("start", "restart").length) break;
      const hold = live ? pick([HOLD_MS, HOLD_MS, 350]) : HOLD_MS;
      const way = (await useFirst(fresh)) ? null : pick(ways);
      if (way === "press") await pressAny(pressable, shown, hold);
      if (way === "key") await hitKey(pick(GAME_KEYS), hold);
      if (way === "board") await touchBoard(surface);
      await wait(live ? 120 : pick([300, 1300]), live ? SLICE_MS : 650);
      stale = values.changes + painting.strokes > before ? 0 : stale + 1;
      if (round % 16 === 1) shownCanvases().forEach(stateOf);
    }
    look();
  },

  /* One frame of a film. */
  async act() {
    const fresh = survey().filter(({ role, record }) => /start/.test(role) && record.fresh);
    const [surface, pressable] = [board(), survey().filter(({ role }) => role === "play")];
    if (!(await useFirst(fresh)) && chance() < 0.4) {
      if (hearsKeys()) await hitKey(pick(GAME_KEYS), 60);
      else if (surface?.localName === "canvas") await touchBoard(surface);
      else if (pressable.length) await use(pick(pressable));
    }
    await wait(100);
    scrollWindow({ top: 0, behavior: "instant" });
  },

  /* Give no input, until the game is lost or the time is up. */
  async idle({ work }) {
    // A room's own timers never stop.
    const [limit, since] = [clock.work + (sharing.room ? work / 9 : work), clock.now];
    const endings = () =>
      survey().filter(({ role, record }) => /start/.test(role) && record.fresh).length;
    const before = endings();
    let seconds = 0;
    while (clock.work < limit && seconds < 3700 && isMoving() && goesOn() && endings() <= before) {
      const stride = frameRequests.size || seconds < 20 ? 2 : seconds < 130 ? 10 : 120;
      step(`wait ${(seconds += stride)} seconds`, { waits: true });
      await wait(stride * 1000, stride * 200);
    }
    if (clock.now > since) await wait(1500);
    look();
  },

  /* The rest of the keyboard, and words for a game that wants them. */
  async type() {
    if (!hearsKeys()) return;
    const words = ["crane", "about", "light", "house", "money", "world"].flatMap((word) => [
      ...word,
      "Enter",
    ]);
    for (const name of frameRequests.size ? OTHER_KEYS : [...words, ...OTHER_KEYS]) {
      if (goesOn()) await hitKey(name, 20);
      if (name === "Enter") await wait(2500, 500);
    }
  },

  async scroll() {
    const { scrollHeight, clientHeight } = document.documentElement;
    if (scrollHeight <= clientHeight + 40) return;
    step("scroll to the end");
    const stride = Math.max(clientHeight * 0.9, scrollHeight / 10);
    for (let top = 0; top < scrollHeight && goesOn(); top += stride) {
      scrollWindow({ top, behavior: "instant" });
      await painted();
      await wait(200);
    }
  },

  /* Random input may have paused the game, or lost it. */
  async resume() {
    const ways = survey().filter(
      ({ role, record, element }) =>
        (/start/.test(role) && record.fresh) || element.matches(".kit-overlay button"),
    );
    // An overlay that has just come up ignores presses.
    if (ways.length) await wait(1000);
    if (await useFirst(ways)) await wait(400);
  },

  /* Let what a scroll has set going come to rest. */
  async settle() {
    await painted();
    await wait(600);
  },

  /* A last look, at what is still out of reach. */
  async leave() {
    await wait(2000, 500);
    if (sharing.room && !sharing.room.state && !(await leaveTheLobby()))
      tellOnce("shares", { text: "stuck in the lobby" });
    for (let second = 0; second < 15 && isMoving() && !hasContent(shownTexts()); second++)
      await wait(1000, 500);
    survey().slice(0, 80).forEach(pointFor);
    if (!hands.mouse) await testOverlay();
    look();
  },
};

function likeness({ element, label }) {
  const words = label.length > 1 ? label.replace(/\d+/g, "") : /\d/.test(label) || label;
  return `${element.localName} ${element.classList[0]} ${words}`;
}

/* A menu closes at the first choice, and has to be opened again for the next. */
async function reopenMenu(shown, roles, reopened) {
  const isMissed = ({ is_button, presses, obstacles, role }) =>
    is_button && !presses && !obstacles.length && roles.includes(role);
  const openerOf = ({ opener }) =>
    shown.find(({ key, role, record }) => key === opener && !record.heavy && role !== "field");
  const [key, missed] =
    Object.entries(memory).find(
      ([key, record]) => isMissed(record) && !reopened.has(key) && openerOf(record),
    ) ?? [];
  if (!missed) return false;
  reopened.add(key);
  return reopened.size <= MAX_ALIKE && (await use(openerOf(missed)));
}

async function pressAny(pressable, shown, hold) {
  await fillIn(shown, true);
  const from = Math.floor(chance() * pressable.length);
  const inTurn = [...pressable.slice(from), ...pressable.slice(0, from)];
  const used = await useFirst(inTurn, { vary: true, hold });
  const wantsEnter =
    is(used?.element, "input") && isHeard(used.element, ["keydown", "keyup", "keypress", "submit"]);
  if (wantsEnter) await key("Enter");
  // Whatever covers the controls has one of its own, such as "Next level".
  if (!used) await useFirst(shown.filter(({ record }) => !record.obstacles.length));
}

window.__probe = {
  photographed: (unreadable) => takePhoto?.(unreadable),

  /* The move under way has used up its processor time, which only the checker can measure. */
  stop: () => void (deadline = 0),

  async move(name, options, state) {
    ({ memory, mouse: hands.mouse, reloads: outside.reloads, skip: painting.skipped } = state);
    values.fair = state.fair && !memory.keypad;
    clock.slowdown = state.slowdown;
    inspection.isOn = state.inspects;
    deadline = realNow() + state.seconds * 1000;
    tasks.sparing = /^(play|idle|type|rehearse)$/.test(name);
    const answer = await moves[name](options);
    tasks.sparing = false;
    await inspectAfter(name);
    await settle();
    return stringify({
      memory,
      answer,
      again: outside.again,
      stopped: clock.stopped,
      late: realNow() > deadline,
    });
  },
};

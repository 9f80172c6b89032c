/* A trial plays the same few moments of a fresh page, with one thing changed each time, and
   answers with what the page then shows. `trials.py` compares the answers. */

const trial = { doubled: new Map(), replacesListeners: false };
const CANVAS_CALLS =
  "arc ellipse rect roundRect moveTo lineTo translate rotate fillRect strokeRect drawImage fillText";

/* Returns a function that sums up what has shown since: words and pictures, then all markup too. */
function recordShown() {
  let drawn = 0;
  const note = (text) => (drawn = hashOf(drawn + text));
  const brief = (value) => (typeof value === "number" ? Math.round(value * 2) : value);
  for (const name of CANVAS_CALLS.split(" "))
    spy(CanvasRenderingContext2D.prototype, name, (pen, ...args) =>
      note(pen.fillStyle + args.map(brief)),
    );
  return () => {
    const fields = all("input, textarea").map(({ value, checked }) => value + checked);
    const words = hashOf(drawn + document.body.innerText + fields);
    return [words, hashOf(words + document.body.innerHTML)];
  };
}

const elementIn = (place) => everyElement().find((element) => placeOf(element) === place);

/* Waits out any intro, and returns the controls that start a game. */
async function openingScreen() {
  await wait(600);
  for (let second = 0; second < 6 && survey().length && !survey().slice(0, 30).some(pointFor); second++)
    await wait(1000);
  const shown = survey();
  const starts = shown.filter(({ role }) => role === "start");
  if (starts.length) await fillIn(shown);
  return starts;
}

async function startPlaying() {
  const start = await useFirst(await openingScreen());
  if ((await leaveTheLobby()) || start) await wait(300);
  return start;
}

async function tapCentre(element) {
  const at = element && reach(element).point;
  if (at) await gesture(at);
  return Boolean(at);
}

/* Each answers null if it could not get to its subject. */
const trials = {
  /* One tap, of which the page gets only the events of those families. */
  async tap({ place, spot, starts }, families) {
    await (starts ? openingScreen() : startPlaying());
    // There may be a countdown.
    for (let second = 0; second < 4 && !(elementIn(place) && reach(elementIn(place)).point); second++)
      await wait(1000);
    const element = elementIn(place);
    if (!element || !reach(element).point) return null;
    const { left, top, width, height } = element.getBoundingClientRect();
    const shown = recordShown();
    hands.withheld = Object.entries(FAMILIES).flatMap(([name, types]) =>
      families.includes(name) ? [] : types,
    );
    // With no time between the events, it makes no difference which of them the page answers.
    await gesture({ x: left + width * spot[0], y: top + height * spot[1] }, null, 0);
    await wait(300);
    return shown();
  },

  /* Whether a tap on a label's words undoes itself, where a tap on its box shows. */
  async label({ place }) {
    await startPlaying();
    const box = elementIn(place);
    const label = box?.labels?.[0];
    if (!label || !reach(box).point || runsByItself()) return null;
    let clicks = 0;
    listen(window, "click", () => (clicks += 1));
    const after = async (at) => {
      if (at) await gesture(at);
      await wait(1000);
      document.activeElement?.blur();
      return appearance();
    };
    const [before, words] = [await after(), middleOf(label.getBoundingClientRect())];
    if (is(elementAt(words.x, words.y), "a, button, input")) return null;
    const undone = (await after(words)) === before && clicks === 2;
    return undone && box.isConnected && (await after(reach(box).point)) !== before;
  },

  /* A click on a button, and then a key, which may or may not press that button. */
  async focus({ place }, { name, presses }) {
    hands.mouse = true;
    const start = await startPlaying();
    if (start?.element !== elementIn(place) && !(await tapCentre(elementIn(place)))) return null;
    await wait(400);
    const shown = recordShown();
    hands.withheld = presses ? [] : ["click"];
    press.sent = [];
    for (let count = 0; count < 2; count++) {
      await key(name);
      await wait(300);
    }
    return presses && !press.sent.includes("click") ? null : shown();
  },

  /* A restart, after which the listeners that it added again are used. */
  async listeners({ place, key: name }, replaces) {
    trial.replacesListeners = replaces;
    const start = await startPlaying();
    // A hidden button takes a script's click, which saves playing the game to its end.
    const restart = elementIn(place) ?? start?.element;
    for (let count = 0; count < (start ? 1 : 2); count++) {
      if (name) await hitKey(name);
      else if (restart) {
        announce({ target: restart });
        send(restart, MouseEvent, "click");
      }
      await wait(300);
    }
    if (!trial.doubled.size) return null;
    const shown = recordShown();
    const states = [];
    for (const [target, type] of [...trial.doubled].slice(0, 4)) {
      if (KEY_EVENTS.includes(type)) {
        for (const each of [" ", ...ARROWS, "a", "Enter", "p"]) {
          await hitKey(each);
          states.push(shown()[0]);
        }
      } else {
        const within = target.nodeType === 1 ? target : document.body;
        const inner = survey().find(({ role, element }) => role === "play" && within.contains(element));
        await tapCentre(inner?.element ?? (within === document.body ? board() : within));
      }
      await wait(200);
    }
    return [hashOf(states.join()), ...shown()];
  },
};

window.__probe.trial = async (name, facts, variant) => {
  // What a page does with half a tap is no fault of its own.
  reporting.quiet = painting.skipped = tasks.sparing = true;
  // So that doing the same thing twice, as a second deal does, comes to the same.
  hands.beforeEvent = () => reseed(hands.inputs);
  return stringify(await trials[name](facts, variant));
};

window.__probe.forget = () => {
  reporting.quiet = true;
  sharedStorage?.clear();
  window.sessionStorage.clear();
  window.sessionStorage[FORGET] = "";
};

/* The steps of a scenario. Those that reach into the page's state are in `state.js`. */

const plain = (text) =>
  oneLine(
    String(text ?? "")
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .replace(/(?<=\p{L})[_-]|\ufe0f/gu, " "),
  ).toLowerCase();

function mentions(text, words) {
  const escaped = plain(words).replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  // "0" is not in "10" or "0.5", but "5" is in "5.00".
  const before = /^\d/.test(escaped) ? "(?<![\\d.])" : /^\p{L}/u.test(escaped) ? "(?<!\\p{L})" : "";
  const after = /\d$/.test(escaped) ? "(?!\\d|\\.0*[1-9])" : "";
  return new window.RegExp(before + escaped + after, "u").test(plain(text));
}

const namesOf = (element) => [
  element.ariaLabel,
  element.labels?.[0]?.textContent,
  element.placeholder,
  element.title,
  element.id,
  element.getAttribute("name"),
  element.classList[0],
];

function controlNamed(name, isField) {
  const shown = survey().filter(({ role }) => (role === "field") === isField);
  const called = ({ element }) =>
    [
      element.localName !== "select" && element.textContent,
      isButton(element) && element.value,
      ...namesOf(element),
    ].filter(Boolean);
  const exact = shown.filter((control) =>
    called(control).some((each) => plain(each) === plain(name)),
  );
  return [
    ...exact,
    ...shown.filter((control) => called(control).some((each) => mentions(each, name))),
  ].find(pointFor);
}

/* The texts shown by the element with this caption or id, or by the page if there is none. */
function shownBy(name) {
  const drawn = [...painting.words]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 30)
    .map(([text]) => text);
  const textOf = (element) =>
    is(element, "input, textarea, select")
      ? element.value
      : (element.innerText ?? element.textContent);
  const named = !name
    ? []
    : [
        ...everyElement().filter(
          (element) =>
            isShown(element) && namesOf(element).some((each) => each && mentions(each, name)),
        ),
        // A caption, with the value in it or beside it.
        ...shownTexts()
          .filter(({ text }) => mentions(text, name))
          .flatMap(({ parent, text }) =>
            plain(textOf(parent)).length > plain(name).length + 1
              ? parent
              : [parent, parent.nextElementSibling, parent.previousElementSibling].filter(Boolean),
          ),
      ];
  const texts = [
    ...named.map(textOf),
    ...(name ? drawn.filter((text) => mentions(text, name)) : []),
  ];
  return texts.length
    ? texts
    : [document.body?.innerText ?? "", ...all("input").map((input) => input.value), ...drawn];
}

/* Polls for a few seconds before it fails. */
async function soon(find) {
  for (let tries = 0; tries < 15 && !find() && !clock.stopped; tries++) await wait(200);
  return find();
}

/* The element with that id or label. "canvas" and "board" need no such name. */
function surfaceNamed(name) {
  const named = everyElement().find(
    (element) =>
      isShown(element) && namesOf(element).some((each) => each && plain(each) === plain(name)),
  );
  if (named || !/^(canvas|board|grid|)$/i.test(name)) return named;
  return shownCanvases().length ? board() : all(".kit-grid, .kit-board").findLast(isShown);
}

/* Without "%", a place is in the units of `Kit.canvas`, or else in the element's own pixels. */
async function touchPlace(name, place) {
  const found = await soon(() => surfaceNamed(name));
  if (!found) return `there is no canvas or board called “${name}”`;
  const surface = all("canvas", found).find(isShown) ?? found;
  bringIntoView(surface, "center");
  const { left, top, width, height } = surface.getBoundingClientRect();
  const own = is(surface, "canvas") ? [surface.width, surface.height] : [width, height];
  const units = canvasUnits.get(surface) ?? own;
  const [across, down] = place.map(
    (each, axis) => Number.parseFloat(each) / (each.endsWith("%") ? 100 : units[axis]),
  );
  if (!(across <= 1 && down <= 1)) return `that is outside its ${units.join(" × ")}`;
  step(`tap the ${name || "canvas"} at ${place.join(", ")}`);
  await gesture({ x: left + (width - 1) * across, y: top + (height - 1) * down });
  return null;
}

/* Cells count from 1 in the order of the document, through any rows or columns that hold them. */
async function touchCell(name, number) {
  const surface = await soon(() => surfaceNamed(name));
  if (!surface) return `there is no board called “${name}”`;
  const childrenOf = (element) => [...element.children].filter(isShown);
  const isGroup = (element) => !is(element, `${CONTROLS}, td`) && !hears(element, PRESSES);
  let cells = childrenOf(surface).filter((each) => !is(each, ".kit-overlay"));
  const holdsCells = (each) =>
    childrenOf(each).length > 2 || each.querySelector(`${CONTROLS}, td`);
  while (cells.length && cells.every((each) => isGroup(each) && holdsCells(each)))
    cells = cells.flatMap(childrenOf);
  if (!cells[number - 1]) return `“${name}” has ${cells.length} cells`;
  // A cell that is disabled or covered takes no tap, which may be the very rule.
  const { point: at } = reach(cells[number - 1]);
  step(`tap cell ${number} of “${name}”`);
  if (at) await gesture(at);
  return null;
}

/* Null if the step went as written, or else what happened instead. */
async function followOnScreen({ verb, name, text, amount, place }) {
  if (verb === "touch") return touchPlace(name, place);
  if (verb === "cell") return touchCell(name, amount);
  if (verb === "wait") {
    step(`wait ${amount} seconds`, { waits: true });
    staging.holdsBots = false;
    await wait(amount * 1000, 500);
  } else if (verb === "press") {
    if (text === "Enter" && is(document.activeElement, "input")) await key(text);
    else await hitKey(text);
  } else if (verb === "shows") {
    if (await soon(() => shownBy(name).some((each) => mentions(each, text)))) return null;
    return `it shows “${oneLine(shownBy(name)[0]).slice(0, 100)}”`;
  } else {
    for (let count = 0; count < amount && !clock.stopped; count++) {
      const control = await soon(() => controlNamed(name, verb === "type"));
      if (!control) return `there is no ${verb === "type" ? "field" : "control"} called “${name}”`;
      if (verb === "tap") await use(control);
      else {
        step(`type “${text}” into “${control.label}”`, { control: control.label, types: true });
        const option = all("option", control.element).find(
          (each) => plain(each.textContent) === plain(text),
        );
        fill(control.element, option?.value ?? text);
      }
    }
  }
  return null;
}

/* A game has to be under way before its state means anything, so Start need not be written. */
async function getUnderWay({ verb, name, first, staged }) {
  const isLabelled = verb === "tap" && controlNamed(name, false);
  if (isLabelled || verb === "wait" || (verb === "shows" && !sharing.room)) return;
  if (sharing.room) {
    if (!sharing.room.state && (staged || verb !== "shows") && (await leaveTheLobby())) {
      await settle();
    }
  } else if (first && (staged || verb === "touch" || verb === "cell")) {
    await useFirst(survey().filter(({ element }) => element.closest(".kit-overlay")));
  }
}

moves.follow = followOnScreen;

/* The answer is JSON: `instead` if the step failed, and the `value` that an "is" step has read. */
moves.takeStep = async (given) => {
  // Bots would spoil a position that has been set up, so they move only during a wait.
  staging.holdsBots = Boolean(given.staged);
  await getUnderWay(given);
  const inState = STATE_STEPS[given.verb];
  return stringify(inState ? await tryInState(inState, given) : { instead: await followOnScreen(given) });
};

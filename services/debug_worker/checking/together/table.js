/* The order in which several visitors use a page. As in the probe, time moves only when it is
   moved, and play is budgeted in work. */

const ROUND_MS = 250;
// Rounds in which no move counts, before ticks come faster and before the game is taken to be stuck.
const [QUIET_ROUNDS, STUCK_ROUNDS, HURRIED_TICKS] = [4, 36, 5];
const EVERYTHING = ["field", "start", "play", "restart", "stop"];

const visitors = VISITORS.map((_, number) => new Visitor(number));
const [first, second, third] = visitors;
let sawAField = false;

const goesOn = (some) => inTime() && some.every(({ device }) => !device.clock.stopped);
const workOf = (some) => some.reduce((sum, { device }) => sum + device.clock.work, 0);
const isOn = ({ table, state }) => table?.phase === "playing" && Boolean(state) && !state.over;

async function reload(visitor, url) {
  const { fair } = visitor.device.values;
  visitor.device.step("reload the page");
  await visitor.leave();
  await visitor.load(url);
  visitor.device.values.fair = fair;
}

/* The page may have a screen of its own before it opens its room. */
async function enterRoom(visitor) {
  const { moves, wait } = visitor.device;
  await visitor.connect();
  for (let tries = 0; tries < 6 && !visitor.table && goesOn([visitor]); tries++) {
    await moves.explore({ roles: ["start", "play"], limit: 1 });
    await wait(500);
  }
}

/* The page's own bot plays every seat, which takes a game further than taps at random. */
async function moveLikeBots(present) {
  const [{ device, table }] = present;
  if (!device.sharing.rules.bot) return;
  for (const [seat, player] of device.sharing.room.players.entries()) {
    const owner = player.bot ? present[0] : present.find(({ person }) => person.id === player.id);
    if (!owner || owner.table?.game !== table.game || !isOn(owner)) continue;
    const move = player.bot ? device.moveOfBot(player) : owner.device.botsMove(player);
    if (!Array.isArray(move) || !move.length) continue;
    const [name, argument] = [String(move[0]), move[1]];
    owner.device.step(`${player.bot ? "let a bot make" : "make"} the move “${name}”`, { waits: true });
    await hurry(present, () => owner.socket.send(JSON.stringify({ t: "act", seat, name, argument })));
  }
}

async function hurry(present, change) {
  for (const { device } of present) device.forgiveHaste();
  change();
  await present[0].device.settle();
}

/* Plays until the game is over, is stuck or has had its rounds. The first of them are by hand. */
async function playGame(present, { rounds, byHand, work }) {
  const [leader] = present;
  const history = historyOf(leader.table.game);
  const limit = workOf(present) + work;
  let [quiet, lastChange] = [0, 0];
  for (let round = 0; round < rounds && isOn(leader) && goesOn(present) && !disagreed; round++) {
    const [moves, state] = [history.moves, history.states.at(-1)];
    const left = limit - workOf(present);
    if (left < -work) return;
    // When frames and taps have used up the budget, moves and ticks alone can still reach the end.
    const usesHands = left > 0 && (round < byHand || quiet >= 2 || round % 10 === 0);
    if (usesHands) {
      for (const { device } of present) {
        await device.moves.play({ work: 60, rounds: 2 });
        if (round === 1 && byHand > 4) await device.scribble();
      }
      sawAField ||= leader.device.hasField();
    }
    if (round >= byHand || round % 3 === 2) await moveLikeBots(present);
    const ticks = quiet >= QUIET_ROUNDS ? HURRIED_TICKS : 1;
    for (let tick = 0; tick < ticks; tick++) await hurry(present, server.tick);
    if (left > 0) for (const { device } of present) await device.wait(ROUND_MS);
    quiet = history.moves > moves ? 0 : quiet + 1;
    if (history.states.at(-1) !== state) lastChange = round;
    if (quiet >= STUCK_ROUNDS && isOn(leader))
      return judgeStall(leader, round - lastChange >= STUCK_ROUNDS - QUIET_ROUNDS);
  }
}

async function comeBack(visitor, url) {
  const { states } = historyOf(visitor.table.game);
  const before = states.at(-1);
  await reload(visitor, url);
  Object.assign(visitor, { catchingUp: true, startAct: null });
  await enterRoom(visitor);
  visitor.catchingUp = false;
  if (!visitor.startAct || !wasReset(states[0], before, states.at(-1))) return;
  const text =
    `start makes the move “${visitor.startAct.action}”, so whoever reloads begins everyone's game again. ` +
    "It runs on every device that sees the game, and is only for what is local; setup makes the first state.";
  visitor.device.fault("RELOAD_LOSES_GAME", text, { frames: visitor.startAct.frames });
}

/* Ends the game if its rules have not, and takes those present to the next. */
async function playAgain(present) {
  for (const visitor of present) await visitor.device.wait(600);
  for (const visitor of present)
    if (visitor.table?.phase === "playing") await hurry(present, () => visitor.socket.send('{"t": "over"}'));
  for (const visitor of present) await visitor.press(".kit-sheet menu .kit-main");
  await present[0].press(".kit-sheet > .kit-main");
}

/* Two players, of whom one reloads, and a watcher. Then all who fit. Then one alone with bots. */
async function playRoom(url) {
  for (const visitor of [first, second]) await enterRoom(visitor);
  await first.press(".kit-sheet > .kit-main");
  if (!isOn(first) || !second.table) return;
  await playGame([first, second], { rounds: 4, byHand: 4, work: 1000 });
  if (isOn(first)) await comeBack(second, url);
  await enterRoom(third);
  await playGame(visitors, { rounds: 120, byHand: 6, work: 3000 });

  await playAgain(visitors);
  if (!isOn(first)) return;
  // Only a device that has missed the first game shows whether that game changed a constant.
  if (isOn(second)) await comeBack(second, url);
  for (const visitor of [first, second]) visitor.beginTypingMarkup(visitors);
  await playGame(visitors, { rounds: 16, byHand: 6, work: 1500 });

  for (const visitor of [second, third]) await visitor.leave();
  await playAgain([first]);
  first.typesMarkup = "";
  if (isOn(first)) await playGame([first], { rounds: 150, byHand: 2, work: 2500 });
  if (goesOn([first]) && !disagreed) await judgeStillness(visitors, sawAField);
}

/* Each sees the other's rows and scores, and presses what it may do with them. */
async function usePage(url, hasLists) {
  const both = [first, second];
  const use = async ({ device: { moves } }, limit) => {
    await moves.explore({ roles: ["field", "start", "play"], limit, again: true });
    await moves.play({ work: 300, rounds: 8 });
  };
  for (const visitor of both) await visitor.connect();
  for (const visitor of both) {
    await use(visitor, hasLists ? 16 : 4);
    if (!hasLists) await visitor.device.moves.idle({ work: 1200 });
  }
  if (!hasLists || !goesOn(both)) return;
  await reload(second, url);
  await second.connect();
  second.beginTypingMarkup(both);
  await use(second, 16);
  await first.device.moves.explore({ roles: EVERYTHING, limit: 10, again: true, backwards: true });
}

/* False if the page was too slow to be played to the end. */
window.playTogether = async ({ url, shares, seconds }) => {
  deadline = realTime() + seconds * 1000;
  window.__probe.stop = () => void (deadline = 0);
  const hasRoom = shares.includes("room");
  await Promise.all((hasRoom ? visitors : [first, second]).map((visitor) => visitor.load(url)));
  await (hasRoom ? playRoom(url) : usePage(url, shares.includes("lists")));
  return inTime();
};

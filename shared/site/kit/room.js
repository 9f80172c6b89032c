/* Kit.room: a game for several people. */

const COMPARE_MS = 2000;
// A reload takes a moment, and is no reason to offer someone's seat.
const ABSENT_MS = 4000;
const roomTimers = [];

function room(rules) {
  const seatCount = (count, otherwise) => Math.min(Math.max(Math.round(count) || otherwise, 1), LIMITS.MAX_SEATS);
  const min = seatCount(rules.min, Math.min(2, rules.max || 2));
  const max = Math.max(min, seatCount(rules.max, min));
  const shared = {};
  // The server's latest word on the room, and the game that is played in it.
  let table = null;
  let game = null;
  // What this device has done about that game.
  let local = {};
  let wantsAnother = false;
  let sharingTimer = 0;
  let view = { state: null, players: [] };

  const isOver = () => Boolean(game?.state.over) || table?.phase === "over";
  const isOn = () => Boolean(game && local.started) && !isOver() && !wantsAnother;
  const isSeated = () => table.seats.some((seat) => seat.id === me().id);
  const isHere = (seat) => Boolean(seat.bot) || table.online.includes(seat.id);

  function join() {
    subscribe("room", () => ({
      t: "join", min, max, ticks: Boolean(rules.tick), game: table?.game, have: game?.log.length ?? 0, another: wantsAnother,
    }));
  }

  function anotherTable() {
    wantsAnother = true;
    join();
    show();
  }

  onMessage.room = (latest) => {
    if (latest.game !== table?.game) {
      game = null;
      local = { absentSince: new Map(), isBack: latest.phase === "playing" };
      wantsAnother = false;
      view = { state: null, players: [] };
      for (const id of Object.keys(shared)) delete shared[id];
    }
    table = latest;
    // Someone may have come who has not had it.
    local.sharedJson = null;
    local.changed = true;
    if (table.phase !== "lobby") game ??= new Game(rules, table);
    if (table.phase === "lobby") local.isReady = true;
  };

  onMessage.log = ({ game: id, first, entries }) => {
    if (id !== table?.game) return;
    if (!local.isReady) local.isBack &&= entries.length > 0;
    local.isReady = local.changed = true;
    if (game && !game.extend(first, entries)) join();
  };

  onMessage.shared = ({ id, value }) => (shared[id] = value);

  onMessage.hash = ({ entries, hash }) => {
    if (entries !== game?.log.length) return;
    if (hash !== game.hash() && !local.replayed) {
      local.replayed = local.changed = true;
      game.replay();
    } else local.differences = hash === game.hash() ? 0 : (local.differences ?? 0) + 1;
  };

  onMessage.all = () => {
    if (game && local.isReady && local.changed) {
      local.changed = false;
      const players = game.players().map((player, seat) => ({ ...player, online: isHere(table.seats[seat]) }));
      view = { state: game.copy(), players };
      if (!local.started) guarded(rules.start, view.state, players);
      local.started = true;
      roomIsPlaying = isOn();
      guarded(rules.render, view.state, players);
      if (game.state.over && isSeated() && !local.reported) {
        local.reported = true;
        request({ t: "over", game: game.id, result: [...result()].slice(0, 200).join("") }, { patient: true, quiet: () => true });
      }
    }
    show();
  };

  // Only a full log ends a game that neither the rules nor a player have ended.
  const result = () =>
    (typeof game.state.over === "string" && game.state.over) || table.result || say(game.state.over ? "kit.over" : "play.log_full");

  function show() {
    roomIsPlaying = isOn();
    roomHasNoGame = !view.state;
    if (!table || wantsAnother || (game && !local.started)) showJoining();
    else if (!game) showLobby(table.seats.filter(isHere).map(person), { min, max }, () => request({ t: "start" }));
    else if (!isOver() || local.looking) showSheet(["playing"], null);
    else showResult(game.id, result(), anotherTable, () => ((local.looking = true), show()));
    showStrip(...(game && local.started && !wantsAnother ? news() : []));
  }

  function news() {
    const another = [say("kit.another_table"), anotherTable];
    if (isOver()) return local.looking ? [result(), [[say("kit.again"), anotherTable]]] : [];
    if (local.differences > 1) return [say("kit.out_of_step"), [another], `${game.id} differs`];
    if (!isSeated()) return [say("kit.watching"), [another]];
    for (const [seat, { id, name, away }] of table.seats.entries()) {
      if (isHere(table.seats[seat]) || away) local.absentSince.delete(id);
      else if (!local.absentSince.has(id)) local.absentSince.set(id, performance.now());
      else if (performance.now() - local.absentSince.get(id) > ABSENT_MS) {
        const hand = [say("kit.hand_to_bot"), () => request({ t: "hand", seat })];
        const key = `${id} ${local.absentSince.get(id)}`;
        if (!stripsClosed.has(key)) return [say("kit.absent", { name }), [...(rules.bot ? [hand] : []), another], key];
      }
    }
    const isAlone = table.seats.every((seat) => seat.bot || seat.away || seat.id === me().id);
    return isAlone && (local.isBack || (!rules.bot && table.seats.length > 1)) ? [say("kit.only_bots"), [another], game.id] : [];
  }

  function sendShared() {
    const json = isOn() && me().id in shared && guarded(() => JSON.stringify(shared[me().id] ?? null));
    if (!json || json === local.sharedJson || !isSeated()) return;
    local.sharedJson = json;
    if (bytesIn(json) <= LIMITS.MAX_SHARED) post({ t: "share", value: JSON.parse(json) });
    else notify(say("play.too_large", { kilobytes: LIMITS.MAX_SHARED / 1024 }));
  }

  function keepGoing() {
    if (!isOn() || !connected) return;
    const driver = table.seats.find((seat) => !seat.bot && isHere(seat));
    if (rules.bot && driver?.id === me().id) (local.moveOneBot ??= botDriver(game))();
    show();
  }

  function compare() {
    // A passing value can be lost, and a player who stands still would stay unseen.
    local.sharedJson = null;
    if (isOn() && isSeated() && table.online.length > 1) post({ t: "hash", entries: game.log.length, hash: game.hash() });
  }

  roomTimers.splice(0).forEach(clearInterval);
  roomTimers.push(
    setInterval(() => tickAlone?.(), 1000),
    setInterval(keepGoing, BOT_PAUSE_MS),
    setInterval(compare, COMPARE_MS),
  );
  if (document.body) show();
  join();

  return {
    shared,
    get state() { return view.state; },
    get players() { return view.players; },
    share(value) {
      shared[me().id] = value;
      if (!sharingTimer) roomTimers.push((sharingTimer = setInterval(sendShared, 1000 / LIMITS.SHARES_A_SECOND)));
    },
    act(name, argument) {
      if (!Object.hasOwn(rules.actions ?? {}, name)) throw new TypeError(`The room has no action named ${name}`);
      if (!game || isOver() || wantsAnother || !isSeated()) return;
      // A move that crosses with the game's end is refused, which is no news to the player.
      request({ t: "act", game: game.id, name, argument }, { quiet: isOver });
    },
  };
}

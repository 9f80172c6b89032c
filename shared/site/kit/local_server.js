/* Answers the play server's protocol inside the browser: for a page without a ticket, and for the
   Tester, which connects several visitors. `kept` holds the scores and rows, and `keep` saves it. */

function localServer(kept = {}, keep = () => {}) {
  const scores = (kept.scores ??= []);
  const lists = new Map(kept.lists ?? []);
  const visitors = new Set();
  const games = [];
  const save = () => keep({ scores, lists: [...lists] });
  const refuse = (key, values) => {
    throw { why: say(key, values) };
  };
  const fitting = (value, limit) => {
    if (bytesIn(JSON.stringify(value)) > limit) refuse("play.too_large", { kilobytes: limit / 1024 });
    return value;
  };

  function reportScore({ who, tell }, { value, lowest, unit }) {
    const isBetter = (a, b) => (lowest ? a < b : a > b);
    const best = scores.find((each) => each.by.id === who.id);
    if (!best) scores.push({ by: who, value, lowest, unit });
    else if (best.lowest !== lowest || isBetter(value, best.value)) Object.assign(best, { value, lowest, unit });
    save();
    const placed = scores.map((each) => ({ ...each, place: 1 + scores.filter((o) => isBetter(o.value, each.value)).length }));
    tell({ t: "scores", scores: placed.sort((a, b) => a.place - b.place), count: scores.length });
  }

  function watch(visitor, { list, open }) {
    if (!lists.has(list) && lists.size >= LIMITS.MAX_LISTS) refuse("play.too_many_lists", { most: LIMITS.MAX_LISTS });
    lists.set(list, lists.get(list) ?? []);
    visitor.watching.set(list, open);
    visitor.tell({ t: "rows", list, rows: lists.get(list), whole: true });
  }

  function write({ who, watching }, { t, list, id, fields = {} }) {
    const rows = lists.get(list) ?? refuse("play.row_gone");
    const old = rows.find((row) => (t === "set" ? row.by.id === who.id : row.id === id));
    if (old && old.by.id !== who.id && !watching.get(list)) refuse("play.not_your_row");
    if (!old && t === "update") refuse("play.row_gone");
    const row = { id, by: who, at: Date.now(), ...old };
    row.fields = fitting(t === "update" ? { ...old.fields, ...fields } : fields, LIMITS.MAX_ROW);
    const key = JSON.stringify(row.fields.key ?? undefined);
    const claim = key && rows.find((each) => each !== old && JSON.stringify(each.fields.key) === key);
    if (claim) refuse("play.key_taken", { name: claim.by.name });
    if (old) rows.splice(rows.indexOf(old), 1, ...(t === "remove" ? [] : [row]));
    else if (t !== "remove" && rows.length >= LIMITS.MAX_ROWS) refuse("play.list_full", { most: LIMITS.MAX_ROWS });
    else if (t !== "remove") rows.push(row);
    save();
    for (const each of visitors) if (each.watching.has(list)) each.tell({ t: "rows", list, rows, whole: true });
  }

  const at = (game) => [...visitors].filter((each) => each.game === game);
  const seatOf = ({ game, who }) => game?.seats.findIndex((seat) => seat.id === who.id) ?? -1;

  function showRoom(game) {
    const { id, seed, phase, seats, result } = game;
    const online = at(game).map(({ who }) => who.id);
    for (const each of at(game)) each.tell({ t: "room", game: id, seed, phase, seats, result, online });
  }

  function begin(game) {
    for (let number = 1; game.seats.length < game.min; number++) {
      game.seats.push({ id: `bot${number}`, name: say("play.bot_name", { number }), color: game.seats.length, bot: true });
    }
    game.phase = "playing";
  }

  function append(game, entry) {
    if (game.phase !== "playing") return;
    const first = game.log.push(entry);
    for (const each of at(game)) each.tell({ t: "log", game: game.id, first, entries: [entry] });
    if (first < LIMITS.MAX_LOG_ENTRIES) return;
    game.phase = "over";
    showRoom(game);
  }

  function join(visitor, { min, max, ticks, another }) {
    const { who, game: left } = visitor;
    const open = (phase) => games.find((game) => game.phase === phase);
    const own = games.findLast((game) => game.phase === "playing" && seatOf({ game, who }) >= 0);
    const game = (visitor.game = (!another && own) || open("lobby") || (!another && open("playing")) || {
      id: newId(), seed: Math.floor(Math.random() * 2 ** 31), phase: "lobby", seats: [], log: [], min, max, ticks,
    });
    if (!games.includes(game)) games.push(game);
    if (game.phase === "lobby" && seatOf(visitor) < 0 && game.seats.push({ ...who }) >= max) begin(game);
    showRoom(game);
    visitor.tell({ t: "log", game: game.id, first: 1, entries: game.log });
    if (left) showRoom(left);
  }

  function play(visitor, message) {
    const { game, who } = visitor;
    const passOn = (news) => at(game).forEach((each) => each !== visitor && each.tell(news));
    if (seatOf(visitor) < 0) refuse("play.only_watching");
    if (message.t === "share") return passOn({ t: "shared", id: who.id, value: message.value });
    if (message.t === "hash") return passOn(message);
    if (message.t === "act") {
      const { seat = seatOf(visitor), name, argument } = message;
      return append(game, fitting({ seat, name, argument }, LIMITS.MAX_ACTION));
    }
    if (message.t === "start" && game.phase === "lobby") begin(game);
    if (message.t === "over") Object.assign(game, { phase: "over", result: message.result });
    showRoom(game);
  }

  const handlers = { score: reportScore, watch, join, add: write, set: write, update: write, remove: write };

  return {
    tick: () => games.forEach((game) => game.ticks && at(game).length && append(game, { tick: true })),

    /* Messages are copied and arrive later, as they would over a socket. */
    connect(who, receive) {
      const tell = (message) => {
        const json = JSON.stringify(message);
        queueMicrotask(() => receive([JSON.parse(json)]));
      };
      const visitor = { who, tell, watching: new Map(), game: null };
      visitors.add(visitor);
      return {
        send(json) {
          const message = JSON.parse(json);
          try {
            (handlers[message.t] ?? play)(visitor, message);
            if (message.ref) tell({ t: "done", ref: message.ref });
          } catch (refusal) {
            if (!refusal.why) throw refusal;
            tell({ t: "refused", ref: message.ref, why: refusal.why });
          }
        },
        close() {
          visitors.delete(visitor);
          if (visitor.game?.phase === "lobby") visitor.game.seats.splice(seatOf(visitor), 1);
          if (visitor.game) showRoom(visitor.game);
        },
      };
    },
  };
}

/* Kit.list: rows that everyone sees. */

const lists = new Map();

function list(given, callback, options) {
  const name = String(given);
  lists.set(name, { rows: new Map(), callback });
  subscribe(`list ${name}`, () => ({ t: "watch", list: name, open: Boolean(options?.open) }));
  if (!bridge) once("alone", () => queueMicrotask(sayAlone));

  function write(t, id, fields = {}) {
    if (fields === null || typeof fields !== "object" || Array.isArray(fields)) {
      notify(say("play.malformed"));
      return Promise.resolve(false);
    }
    // "Clear all" removes more rows at once than the rate limit allows, and has to finish.
    return request({ t, list: name, id: String(id), fields }, { limit: LIMITS.MAX_ROW, patient: t === "remove" });
  }

  return {
    add: (fields) => write("add", newId(), fields),
    setMine: (fields) => write("set", newId(), fields),
    update: (id, fields) => write("update", id, fields),
    remove: (id) => write("remove", id),
  };
}

function sayAlone() {
  addStyles();
  (one(".kit-page, .kit-game, main") ?? document.body)?.append(aloneNote());
}

onMessage.rows = ({ list: name, rows: changed, removed = [], whole }) => {
  const { rows, callback } = lists.get(name);
  if (whole) rows.clear();
  for (const id of removed) rows.delete(id);
  for (const row of changed) rows.set(row.id, row);
  const shown = [...rows.values()].map(({ id, by, at, fields }) => (
    { ...structuredClone(fields), id, by: person(by), at, mine: by.id === me().id }
  ));
  guarded(callback, shown);
};

"""`sportello debug` and `sportello protocol`."""

import contextlib
import json
import shlex
import signal
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from services.debug_worker.protocol import exchange
from services.debug_worker.protocol.generalizer import generalize
from services.debug_worker.protocol.model import Protocol, now
from services.debug_worker.protocol.store import Store
from services.debug_worker.protocol.traces import Trace, learn_from
from services.debug_worker.repair.loop import Loop
from services.debug_worker.repair.originals import Originals, put_back
from shared.env_file import env_file_path
from shared.errors import SetupError
from shared.llm.calls import Model, open_model
from shared.settings import Settings, load_settings
from shared.site.findings import blocking
from sportello.checking import open_checker, show, show_findings
from sportello.database import database_for

MAX_PATHS_SHOWN = 10


def debug(folder: Path, *, max_iterations: int, dev: bool, evolve: bool, sandboxed: bool) -> int:
    if not folder.is_dir():
        raise SetupError(f"{folder} is not a folder.")
    with _opened() as (settings, store, model), open_checker(settings) as checker:
        hidden = [settings.sportello_home, env_file_path()]
        loop = Loop(checker, store, model, show, max_iterations, dev, sandboxed, hidden)
        originals = Originals(folder, _new_copy(settings), hidden)
        try:
            trace = loop.debug(folder, originals=originals)
        finally:
            _show_changes(originals.finish(), originals.place)
        if left := blocking(trace.findings):
            show("Left:")
            show_findings(left)
        show_findings(
            [f for f in trace.findings if f.code in ("NOT_CHECKED", "LIBRARY_UNDELIVERED")]
        )
        kept = sum(iteration.passed for iteration in trace.iterations)
        health = "Healthy" if trace.success else "Still broken"
        if trace.success and any(f.code == "NOT_CHECKED" for f in trace.findings):
            health = "Nothing is broken in what could be checked"
        if trace.success and any(f.code == "LIBRARY_UNDELIVERED" for f in trace.findings):
            health = "Healthy as far as could be tested without the libraries that did not load"
        show(f"{health}. Repairs kept: {kept}. Model calls: {trace.model_calls}.")
        show(f"Trace: {_save(trace, settings)}")
        if evolve:
            _make_rules(store, model)
    return 0 if trace.success else 1


def revert(copy: Path) -> None:
    replaced = _new_copy(load_settings())
    folder, changed = put_back(copy, replaced)
    show(f"Put back in {folder}." if changed else f"The files in {folder} are as they were.")
    _show_changes(changed, replaced)


def status() -> None:
    with _opened() as (_, store, _):
        protocol = store.load(with_log=True)
        in_force = {rule.id for rule in store.rules_in_force()}
    _summarise(protocol)
    for kind in ("reactive", "proactive"):
        show(f"\n{kind.title()} entries")
        for entry in (entry for entry in protocol.entries if entry.kind == kind):
            signature, cause = entry.signature, " ".join(entry.root_cause.split())
            what = f"{signature.stage:<7}  {signature.error_code:<30}"
            show(f"  {entry.occurrences:>4}×  {what}  {cause}")
    show("\nRules" if protocol.rules else "\nNo rules yet.")
    for rule in protocol.rules:
        off = "" if rule.id in in_force else "  (switched off)"
        show(f"  {rule.prevention_count:>4}×  {rule.id}  {rule.name}{off}")


def init() -> None:
    with _opened() as (_, store, _):
        _summarise(store.load(with_log=True))


def evolve(files: list[Path]) -> None:
    traces = [exchange.read_file(file, Trace) for file in files]
    with _opened() as (settings, store, model):
        for file in [] if files else sorted(_traces(settings).glob("*.json")):
            try:
                traces.append(exchange.read_file(file, Trace))
            except SetupError as error:
                show(f"Skipped: {error}")
        news = sum(learn_from(store, trace) for trace in traces)
        show(f"Traces read: {len(traces)}. Fixes that were not yet recorded: {news}.")
        _make_rules(store, model)
        _summarise(store.load(with_log=True))


def export(folder: Path) -> None:
    with _opened() as (_, store, _):
        for path in exchange.export(store.load(with_log=True), folder):
            show(f"Wrote {path}")


def merge(file: Path) -> None:
    theirs = exchange.read_file(file / "protocol.json" if file.is_dir() else file, Protocol)
    with _opened() as (_, store, _):
        entries, rules = exchange.merge(store, theirs)
        for warning in exchange.unusable_patterns(theirs):
            show(warning)
        show(f"Entries added or changed: {entries}. Rules: {rules}.")
        _summarise(store.load(with_log=True))


@contextlib.contextmanager
def _opened() -> Iterator[tuple[Settings, Store, Model | None]]:
    # So that a trial is rolled back, and a database that was started is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = load_settings()
    model = open_model(settings)
    try:
        with database_for(settings) as engine:
            yield settings, Store(engine), model
    finally:
        if model:
            model.close()


def _make_rules(store: Store, model: Model | None) -> None:
    ask = partial(model.ask_alone, store.engine, "generalizer") if model else None
    for rule in generalize(store, ask):
        show(f"New rule: {rule.name}")


def _summarise(protocol: Protocol) -> None:
    reactive = sum(entry.kind == "reactive" for entry in protocol.entries)
    show(
        f"Debug protocol, version {protocol.version}. Entries: {len(protocol.entries)} "
        f"({reactive} reactive, {len(protocol.entries) - reactive} proactive). "
        f"Rules: {len(protocol.rules)}. Events: {len(protocol.evolution_log)}."
    )


def _new_copy(settings: Settings) -> Path:
    name = f"{now()[:19].replace(':', '-')}-{uuid.uuid4().hex[:6]}"
    return settings.sportello_home / "originals" / name


def _show_changes(paths: list[str], copy: Path) -> None:
    if not paths:
        return
    more = len(paths) - MAX_PATHS_SHOWN
    listed = ", ".join(paths[:MAX_PATHS_SHOWN]) + (f" and {more} more" if more > 0 else "")
    show(f"Files changed: {listed}. The originals are in {copy}.")
    show(f"To put them back: sportello revert {shlex.quote(str(copy))}")


def _traces(settings: Settings) -> Path:
    return settings.sportello_home / "traces"


def _save(trace: Trace, settings: Settings) -> Path:
    file = (
        _traces(settings) / f"{trace.started_at[:19].replace(':', '-')}-{uuid.uuid4().hex[:6]}.json"
    )
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(trace.as_json(), indent=2))
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
    return file

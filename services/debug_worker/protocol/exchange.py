"""The protocol as files: `protocol.json` to move it, and `protocol.md` to read it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from sqlalchemy import select

from services.debug_worker.protocol.model import Entry, LogLine, Protocol, Rule, digest
from services.debug_worker.protocol.patterns import BadPattern, compiled
from services.debug_worker.protocol.store import Store
from shared.db.tables import protocol_log
from shared.errors import SetupError

Kind = TypeVar("Kind", bound=BaseModel)


def read_file(path: Path, kind: type[Kind]) -> Kind:
    what = f"{path} is not a {kind.__name__.lower()}"
    try:
        return kind.model_validate(json.loads(path.read_bytes(), parse_constant=lambda _: None))
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise SetupError(f"{what}: {place}: {fault['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{what}: it is not valid JSON ({error}).") from None


def merge(store: Store, theirs: Protocol) -> tuple[int, int]:
    """Add a protocol to ours, whole or not at all. Returns the entries and rules that changed."""
    entries = rules = 0
    with store.changing() as change:
        change.version = max(change.version, theirs.version)
        for entry in theirs.entries:
            ours = change.get(Entry, entry.id)
            if ours:
                projects = [*ours.contributing_projects, *entry.contributing_projects]
                entry.contributing_projects = list(dict.fromkeys(projects))
                entry.occurrences = max(entry.occurrences, ours.occurrences)
                entry.fix.actions = entry.fix.actions or ours.fix.actions
                entry.created_at = ours.created_at
                entry.last_matched_at = (
                    max(entry.last_matched_at or "", ours.last_matched_at or "") or None
                )
            if not ours or entry.as_json() != ours.as_json():
                change.put(entry)
                entries += 1
        for rule in theirs.rules:
            known = change.get(Rule, rule.id)
            if known:
                rule.prevention_count = max(rule.prevention_count, known.prevention_count)
                rule.created_at, rule.updated_at = known.created_at, known.updated_at
            if not known or rule.as_json() != known.as_json():
                change.put(rule)
                rules += 1
        logged = change.connection.scalars(select(protocol_log.c.body))
        there = {digest(LogLine.model_validate(body).as_json()) for body in logged}
        for line in theirs.evolution_log:
            if (key := digest(line.as_json())) not in there:
                change.log(key, line)
    return entries, rules


def unusable_patterns(protocol: Protocol) -> Iterator[str]:
    """They are kept, so that nothing is lost, and never match."""
    patterns = [(entry.id, entry.signature.message_pattern) for entry in protocol.entries]
    patterns += [(rule.id, check.query) for rule in protocol.rules for check in rule.checks]
    for owner, pattern in patterns:
        try:
            compiled(pattern)
        except BadPattern as fault:
            yield f"The pattern of {owner} will never match, as {fault}."


def export(protocol: Protocol, folder: Path) -> list[Path]:
    written = {
        folder / "protocol.json": json.dumps(protocol.as_json(), indent=2, ensure_ascii=False),
        folder / "protocol.md": "\n\n".join(_paragraphs(protocol)),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in written.items():
            path.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}.") from None
    return list(written)


def _paragraphs(protocol: Protocol) -> Iterator[str]:
    yield f"# Debug protocol, version {protocol.version}"
    for kind, title in (("reactive", "Known faults"), ("proactive", "Checks before a run")):
        yield f"## {title} ({kind})"
        for entry in (entry for entry in protocol.entries if entry.kind == kind):
            signature, fix = entry.signature, entry.fix
            where = f" in {_code(signature.file_context)}" if signature.file_context else ""
            yield f"### {_code(signature.error_code)}: {_text(entry.id)}"
            yield (
                f"- Matches: {_code(signature.message_pattern)}{where}\n"
                f"- Stage: {_text(signature.stage)}\n"
                f"- Cause: {_text(entry.root_cause)}\n"
                f"- Fix ({fix.type}): {_text(fix.description)}\n"
                f"- Times seen: {entry.occurrences}"
            )
            if fix.patch.strip():
                yield "The patch:\n\n" + "\n".join(f"    {line}" for line in fix.patch.splitlines())
    yield "## Rules"
    if not protocol.rules:
        yield "None yet."
    for rule in protocol.rules:
        yield f"### {_text(rule.name)}: {_text(rule.id)}"
        checks = [
            f"- {'Missing' if check.absent else 'Found'} {_code(check.query)}: "
            f"{_text(check.violation_message)}"
            for check in rule.checks
        ]
        yield "\n".join([*checks, f"- Times fired: {rule.prevention_count}"])


def _text(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|]", r"\\\g<0>", " ".join(words.split()))


def _code(words: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
    space = " " if "`" in words or not words.strip() else ""
    return f"{ticks}{space}{' '.join(words.split())}{space}{ticks}"

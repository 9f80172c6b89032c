"""Hold what people were told against the database, Discord and the repository."""

import contextlib
import itertools
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.support.chaos.scene import MODEL_FAULTS
from tests.support.chaos.traffic import call, is_refused
from tests.support.messages import said
from tests.support.stories import WHOLE
from tests.support.waiting import eventually

ENDINGS = ("done", "failed", "cancelled")
ONLY_ANSWERED = ("chat", "read", "search", "lesson", "proposal", "git", "config")
# The failures that people changing the same lines at once can rightly cause.
EXCUSED = ("publish.kept_changing", "undo.clash")
# A refusal is reported only after the remote has been looked at once more.
REFUSAL_SECONDS = 10


@dataclass
class Report:
    faults: list[str] = field(default_factory=list)
    outcomes: Counter = field(default_factory=Counter)
    intents: Counter = field(default_factory=Counter)
    # In seconds, and where.
    longest_pause: tuple[float, str] = (0, "")
    stages_taken_over: int = 0
    model_faults: Counter = field(default_factory=Counter)
    own_commits: int = 0
    # Moves and rows that players were told had been made.
    played: Counter = field(default_factory=Counter)


def audit(scene):
    report = Report(model_faults=scene.model_faults, own_commits=len(scene.own_commits))
    # A reply that is going to be repeated gets the time to be.
    with contextlib.suppress(AssertionError):
        eventually(lambda: not scene.rows("SELECT 1 FROM outbox WHERE due"))
    time.sleep(1)
    events = defaultdict(list)
    for event in scene.rows("SELECT * FROM events ORDER BY number"):
        events[str(event.job_id)].append(event)
    site = " ".join(
        scene.remote.read(path).decode() for path in scene.remote.files() if path.endswith(".html")
    )

    asked = {job_id for e in scene.errands for job_id in (*e.earlier_ids, e.job_id, e.undo_id)}
    report.faults += [f"job {job_id} was never asked for" for job_id in events.keys() - asked]
    for errand in scene.errands:
        found = _check_errand(scene, errand, events, site, report)
        report.faults += [f"{errand.tag} ({errand.kind}, {errand.job_id}): {f}" for f in found]

    history = set(scene.remote.commits())
    for commit, note in scene.own_commits.items():
        if commit not in history or site.count(note) != 1:
            report.faults.append(f"a person's commit {commit} was lost")
    report.faults += [f"the model never gave {f}" for f in MODEL_FAULTS - scene.model_faults.keys()]
    report.faults += [f"Discord refused a request: {v}" for v in scene.discord.violations]
    return report


def _check_errand(scene, errand, events, site, report):
    if errand.job_id is None:
        report.outcomes["refused while PostgreSQL was away"] += 1
        if len(_messages(scene, errand)) != 1:
            yield "it was refused, and then heard from again"
        return
    job = call(scene, "GET", f"/{errand.job_id}")
    yield from _check_job(scene, job, events[job["id"]], errand.retries, report)
    if errand.on_discord:
        yield from _check_messages(scene, errand, job)

    for job_id in errand.earlier_ids:
        yield from _check_job(scene, call(scene, "GET", f"/{job_id}"), events[job_id], 0, report)
    if errand.kind == "story":
        yield from _check_story(scene, errand)

    undone = False
    if errand.undo_id:
        undo = call(scene, "GET", f"/{errand.undo_id}")
        yield from _check_job(scene, undo, events[undo["id"]], 0, report)
        undone = bool(undo["commit"])
    if errand.kind in ONLY_ANSWERED:
        as_hoped = job["state"] == "done" and job["proposes"] == (errand.kind == "proposal")
    elif errand.kind == "hopeless":
        as_hoped = said(job["reply"], "test_failed.page")
    else:
        as_hoped = bool(job["commit"])
    outcome = "published" if job["commit"] else "answered"
    if errand.kind == "hopeless" and as_hoped:
        outcome = "rightly not published"
    elif not as_hoped and not (outcome := _excuse(scene, errand, job, events[job["id"]])):
        yield f"it ended in {job['reply']!r}"
    report.outcomes[outcome or "wrong"] += 1

    times = len(re.findall(rf"\b{errand.tag}\b", site))
    if bool(times) != (bool(job["commit"]) and not undone):
        yield f"the site has its work {times} times"
    if times > 1 and errand.kind in ("edit", "fix", "held", "undone"):
        yield "its change was made twice"


def _check_story(scene, errand):
    parts = scene.rows("SELECT id FROM story_parts WHERE story LIKE %s", f"%:{errand.tag}")
    if len(parts) != len(WHOLE):
        yield f"its story has the parts {[part.id for part in parts]}"


def _excuse(scene, errand, job, events):
    reply, (since, until) = job["reply"] or "", scene.rejecting
    # A report is not bought a second time.
    if errand.kind == "research" and said(reply, "model_failure.unavailable"):
        return "a report that the model broke off"
    ended = events[-1].at.timestamp()
    if said(reply, "publish.push_rejected") and since <= ended <= until + REFUSAL_SECONDS:
        return "rejected by the remote"
    return "given up after conflicts" if any(said(reply, key) for key in EXCUSED) else None


def _check_job(scene, job, events, retries, report):
    endings = [e for e in events if e.kind == "state" and e.data["state"] in ENDINGS]
    if job["state"] not in ENDINGS or not job["reply"] or len(endings) != 1 + retries:
        yield f"it is {job['state']}, with {len(endings)} final replies"
    if [event.number for event in events] != list(range(1, len(events) + 1)):
        yield "its events have a gap"
    commits = scene.remote.commits_of(job["id"])
    if commits != ([job["commit"]] if job["commit"] else []):
        yield f"it said {job['reply']!r}, and has the commits {commits}"

    report.intents[job["intent"]] += 1
    report.stages_taken_over += sum("went silent" in event.message for event in events)
    # The sweeper's note that a worker has gone silent is no sign of work.
    work = [event for event in events if not (event.kind == "error" and "stage" in event.data)]
    for event, following in itertools.pairwise(work):
        if event.kind != "state" or event.data["state"] == "queued":
            pause = (following.at - event.at).total_seconds()
            where = f"job {job['id']}, after {event.message!r}"
            report.longest_pause = max(report.longest_pause, (pause, where))


def _check_messages(scene, errand, job):
    """One status message that became the result, and one ping. A wait may add one."""
    messages = _messages(scene, errand)
    pings = [message for message in messages if message.pinged]
    cards = [message for message in messages if not message.pinged]
    if is_refused(scene, errand):
        yield "it was refused, and then carried out"
    elif len(cards) != 1 or not 1 <= len(pings) <= 1 + errand.waits:
        yield f"Discord shows {[message.content for message in messages]}"
    elif _words(job["reply"])[:5] != _words(cards[0].content)[:5]:
        yield f"its card says {cards[0].content!r}, and the job {job['reply']!r}"


def _messages(scene, errand):
    """Those in its channel and in the thread opened from it, but for the admins' notice."""
    places = (errand.request.channel_id, errand.request.id)
    notices = scene.rows("SELECT message_id FROM notices WHERE job_id = %s", errand.job_id)
    messages = [message for place in places for message in scene.discord.bot_messages(place)]
    return [message for message in messages if (message.id,) not in notices]


def _words(text):
    return re.findall(r"[^\W_]+", text)

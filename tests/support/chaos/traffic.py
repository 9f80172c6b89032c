"""People asking for things, through Discord and the API, and waiting for their answers."""

import contextlib
import time

import httpx

from tests.support import understudy
from tests.support.messages import said
from tests.support.waiting import eventually

# Far beyond what the audit allows. It only keeps a lost job from hanging the run.
PATIENCE = 150
WORDS = {
    "chat": lambda e: f"ponder the tide of {e.tag}",
    "page": lambda e: understudy.new_page(e.tag),
    "edit": lambda e: understudy.change(e.tag, e.board, e.slot),
    "read": lambda e: f"what is on board-{e.board}.html? ({e.tag})",
    "repaired": lambda e: understudy.new_page(e.tag, "flawed"),
    "undone": lambda e: understudy.change(e.tag, e.board, e.slot),
    "search": lambda e: f"search the web for tide times {e.tag}",
    "held": lambda e: f"{understudy.change(e.tag, e.board, e.slot)}, but don't publish yet",
    "fix": lambda e: f"fix board-{e.board}.html and add {e.tag} to slot {e.slot}",
    "research": lambda e: f"research tides {e.tag} in depth and write a report",
    "hopeless": lambda e: understudy.new_page(e.tag, "hopeless"),
    "story": lambda e: f"cowrite a story with me, called {e.tag}",
    "game": lambda e: f"branch out: let's write a choose-your-own-adventure together, {e.tag}",
    "lesson": lambda e: f"teach me how loops work, step by step ({e.tag})",
    "proposal": lambda e: f"cowrite a story with me, called {e.tag}",
    "git": lambda e: f"git status ({e.tag})",
    "config": lambda e: f"switch the model to whichever is best ({e.tag})",
}
KINDS = [*WORDS, "chat", "page", "edit"]
# What is said next in the same conversation, each once the turn before it has been answered.
FURTHER_TURNS = {"story": ["just do it", "publish it"]}
# These take a second step, which is made through the API.
NOT_ON_DISCORD = ("undone", "held", "story", "game")


def run_errand(scene, errand, delay=0):
    time.sleep(delay)
    begin(scene, errand)
    finish(scene, errand)


def begin(scene, errand):
    text = WORDS[errand.kind](errand)
    if not errand.on_discord:
        _submit(scene, errand, text)
        return
    discord = scene.discord
    # A person and a channel of its own, so that every message there is about this request.
    channel = discord.add_channel(errand.tag)
    errand.request = discord.say(discord.user(errand.tag), f"@Sportello {text}", channel)

    def is_answered():
        for job in scene.rows("SELECT id FROM jobs WHERE text = %s", text) or []:
            errand.job_id = str(job.id)
        return errand.job_id or is_refused(scene, errand)

    eventually(is_answered, PATIENCE)


def _submit(scene, errand, text):
    """Repeated until it is acknowledged, which the key makes safe."""
    key = f"{errand.tag}-{len(errand.earlier_ids)}"
    errand.job_id = call(scene, "POST", "", text=text, key=key, conversation=errand.tag)["id"]


def next_turn(scene, errand):
    result(scene, errand.job_id)
    text = FURTHER_TURNS[errand.kind][len(errand.earlier_ids)]
    errand.earlier_ids.append(errand.job_id)
    _submit(scene, errand, text)


def is_refused(scene, errand):
    return any(
        said(m.content, "notice.database_down") for m in scene.discord.replies_to(errand.request)
    )


def finish(scene, errand):
    if errand.job_id is None:
        return
    while len(errand.earlier_ids) < len(FURTHER_TURNS.get(errand.kind, ())):
        next_turn(scene, errand)
    job = result(scene, errand.job_id)
    # A member's edit of a board is a suggestion, which the host accepts. A draft that had to be
    # made again, on someone else's change, asks again.
    while job["state"] == "waiting":
        errand.waits += 1
        call(scene, "POST", f"/{job['id']}/confirm")
        job = result(scene, errand.job_id)
    if (
        job["state"] == "failed"
        and said(job["reply"], "publish.push_rejected")
        and not errand.on_discord
    ):
        eventually(lambda: not (scene.folder / "reject").exists(), PATIENCE)
        errand.retries += 1
        call(scene, "POST", f"/{job['id']}/retry")
        job = result(scene, errand.job_id)
    if errand.kind == "undone" and job["commit"]:
        errand.undo_id = call(scene, "POST", f"/{job['id']}/undo")["id"]
        result(scene, errand.undo_id)


def result(scene, job_id):
    def stopped():
        time.sleep(0.25)
        job = call(scene, "GET", f"/{job_id}")
        return job["state"] not in ("queued", "running") and job

    return eventually(stopped, PATIENCE)


def call(scene, method, path, **body):
    """A 409 is the answer to a repeat of something that was done and never acknowledged."""

    def answered():
        with contextlib.suppress(httpx.TransportError):
            response = scene.cluster.http.request(method, f"/api/jobs{path}", json=body or None)
            assert response.status_code in (200, 202, 409, 503), response.text
            return response.status_code != 503 and response.json()

    return eventually(answered, PATIENCE)

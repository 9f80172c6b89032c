"""Send each wish to a running Sportello, and keep its page from before the review and after."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from itertools import pairwise
from uuid import UUID

from services.debug_worker.files import Folder
from shared.jobs.bus import Bus
from shared.jobs.store import Jobs
from shared.settings import Settings, given_settings
from shared.site.mirror import Mirror
from sportello.database import database_for
from sportello.running import with_running_servers
from tests.support.stack import Stack

WITHOUT, WITH = "without-review", "with-review"
MODEL_SETTINGS = ("LLM_", "OPENROUTER_", "BEDROCK_", "AWS_", "JOB_MAX_COST", "CHROMIUM_PATH")
# Reviewing begins with the first of these stages, and ends with any of the others.
REVIEW, AFTER_REVIEW = "review", ("scribe", "publisher")


def build_all(wishes, settings, out, at_once):
    files = {wish["name"]: out / "results" / f"{wish['name']}.json" for wish in wishes}
    (out / "results").mkdir(exist_ok=True)
    if missing := [wish for wish in wishes if not files[wish["name"]].exists()]:
        with _stack(settings, out, len(missing)) as stack:
            running = with_running_servers(Settings(sportello_home=stack.home))
            with database_for(running) as engine, ThreadPoolExecutor(at_once) as pool:
                jobs = Jobs(engine, Bus(running.redis_url))
                list(pool.map(partial(_build, stack, jobs, out, files), missing))
    return [json.loads(file.read_text("utf-8")) for file in files.values()]


def _stack(settings, out, wishes):
    given = given_settings()
    stack = Stack(out, DAILY_MAX_COST=settings.job_max_cost * wishes)
    # Nothing of the host's own Discord, site or database may be touched.
    own = ("SPORTELLO_HOME", "GUI_PORT", "SITE_PORT", "DAILY_MAX_COST")
    stack.env = {
        name: value
        for name, value in stack.env.items()
        if name in own or name.lower() not in Settings.model_fields
    }
    stack.env |= {name: value for name, value in given.items() if name.startswith(MODEL_SETTINGS)}
    if (presets := settings.llm_presets or settings.sportello_home / "models.toml").exists():
        stack.env["LLM_PRESETS"] = str(presets)
    return stack


def _build(stack, jobs, out, files, wish):
    job, first = stack.submit(wish["text"]), None
    while (job := stack.read(job))["state"] in ("queued", "running"):
        # The draft stays as it is for at least the length of one model call.
        if first is None and job["stage"] in (REVIEW, "revise"):
            first = _save_page(jobs, job, out / WITHOUT / wish["name"])
        time.sleep(0.7)
    last = _save_page(jobs, job, out / WITH / wish["name"])
    events = stack.events(job)
    grades = [e["data"]["verdict"]["grade"] for e in events if "verdict" in e["data"]] or [None]
    is_revised = bool(first) and len(grades) > 1 and max(grades) > grades[0]
    unreviewed = first if is_revised else last
    result = {
        **wish,
        "state": job["state"],
        "reply": job["reply"],
        "revisions": sum(event["data"].get("stage") == "revise" for event in events),
        WITHOUT: unreviewed | _spent(events, reviewing=False) | {"grade": grades[0]},
        WITH: last
        | _spent(events, reviewing=True)
        | {"grade": max(grades) if grades[1:] else grades[0]},
    }
    files[wish["name"]].write_text(json.dumps(result, indent=1, ensure_ascii=False), "utf-8")
    print(f"{wish['name']}: {job['state']}", flush=True)


def _save_page(jobs, job, folder):
    """The site with this page in it. Returns where the page and its screenshot are."""
    job_id, mirror = UUID(job["id"]), Mirror(jobs.engine)
    page, picture = jobs.get(job_id).work.draft.page, jobs.screenshot(job_id)
    site = mirror.at(mirror.state().head, jobs.draft(job_id))
    if job["state"] == "failed" or not (page and picture and page in site):
        return {"page": None, "picture": None}
    others = {path for path in site.paths() if path.endswith(".html")} - {page, "index.html"}
    folder.mkdir(parents=True, exist_ok=True)
    Folder(folder).write(site.read_all(p for p in site.paths() if p not in others and p[0] != "."))
    (folder / "screenshot.jpg").write_bytes(picture)
    where = f"{folder.parent.name}/{folder.name}"
    return {"page": f"{where}/{page}", "picture": f"{where}/screenshot.jpg"}


def _spent(events, *, reviewing):
    """Unless `reviewing`, less the review and all that it led to."""
    calls, seconds, is_in_review = [], 0, False
    for event, following in pairwise(events):
        if event["kind"] == "stage":
            stage = event["data"]["stage"]
            is_in_review = stage == REVIEW or (is_in_review and stage not in AFTER_REVIEW)
        if reviewing or not is_in_review:
            began, ended = (datetime.fromisoformat(each["at"]) for each in (event, following))
            seconds += (ended - began).total_seconds()
            calls += [event["data"]] if event["kind"] == "model_call" else []
    costs = [call["cost"] for call in calls]
    return {
        "calls": len(calls),
        "tokens": sum(call["prompt_tokens"] + call["completion_tokens"] for call in calls),
        "cost": None if None in costs else sum(costs),
        "seconds": seconds,
    }

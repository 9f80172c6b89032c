"""The terminal's view of a job: send it, show its stages, print its reply."""

import contextlib
import json
import re
import sys
import time
from collections.abc import Iterator
from typing import Any
from uuid import UUID, uuid4

import httpx
from rich.console import Console

from shared.errors import SetupError
from shared.gui_token import gui_token
from shared.settings import load_settings
from sportello.naming import start_command

Json = dict[str, Any]

# Long enough for the launcher to restart a gateway that died.
PATIENCE_SECONDS = 30
EXIT_INTERRUPTED = 130
STYLES = {"note": "dim", "file": "dim", "tool_call": "dim", "finding": "yellow", "error": "red"}


class Refused(Exception):
    pass


class Client:
    """Progress goes to standard error and the reply to standard output."""

    def __init__(self) -> None:
        settings = load_settings()
        token = gui_token(settings)
        self._address = settings.gui_address
        self._http = httpx.Client(
            base_url=self._address,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._seen = 0

    def ask(self, text: str, conversation: str | None) -> int:
        body = {"text": text, "conversation": conversation, "key": str(uuid4())}
        try:
            return self._follow(self._call("POST", "/api/jobs", body)["id"])
        except Refused as refusal:
            return self._refused(refusal)

    def steer(self, job_id: UUID, action: str) -> int:
        try:
            self._seen = self._call("GET", f"/api/jobs/{job_id}")["last_event"]
            job = self._call("POST", f"/api/jobs/{job_id}/{action}")
            if action == "undo":
                self._seen = 0
            if action != "cancel":
                return self._follow(job["id"])
        except Refused as refusal:
            return self._refused(refusal)
        print(job["reply"])
        return 0

    def _follow(self, job_id: str) -> int:
        try:
            job = self._until_stopped(job_id)
        except KeyboardInterrupt:
            with contextlib.suppress(KeyboardInterrupt):
                print(self._call("POST", f"/api/jobs/{job_id}/cancel")["reply"])
            return EXIT_INTERRUPTED
        print(_printable(job["reply"] or ""), flush=True)
        if job["follows"]:
            self._seen = self._call("GET", f"/api/jobs/{job['follows']}")["last_event"]
            return self._follow(job["follows"])
        if job["deployment"] == "pending" and sys.stdout.isatty():
            with contextlib.suppress(KeyboardInterrupt), self._console.status("Waiting for Pages"):
                while (job := self._call("GET", f"/api/jobs/{job_id}"))["deployment"] == "pending":
                    time.sleep(2)
                print(_printable(job["reply"]))
        return 0 if job["state"] in ("done", "waiting") else 1

    def _until_stopped(self, job_id: str) -> Json:
        lost_at = None
        with self._console.status(""):
            while True:
                try:
                    for event in self._events(job_id):
                        self._show(event)
                        lost_at = None
                    job = self._http.get(f"/api/jobs/{job_id}").raise_for_status().json()
                except httpx.HTTPError:
                    lost_at = lost_at or time.monotonic()
                    if time.monotonic() - lost_at > PATIENCE_SECONDS:
                        raise SetupError(
                            f"Sportello at {self._address} stopped answering. "
                            f"Job {job_id} is saved, and goes on when it is back."
                        ) from None
                else:
                    if job["state"] not in ("queued", "running"):
                        return dict(job)
                    lost_at = None
                time.sleep(0.5)

    def _events(self, job_id: str) -> Iterator[Json]:
        url = f"/api/jobs/{job_id}/events"
        with self._http.stream("GET", url, params={"after": self._seen}) as response:
            for line in response.raise_for_status().iter_lines():
                if line.startswith("data: "):
                    yield json.loads(line.removeprefix("data: "))

    def _show(self, event: Json) -> None:
        self._seen = event["number"]
        message = _printable(event["message"])
        if event["kind"] == "stage":
            self._console.print(f"{event['data']['stage']:>10}  {message}", style="cyan")
        elif event["kind"] in STYLES:
            self._console.print(f"{'':12}{message}", style=STYLES[event["kind"]], soft_wrap=True)

    def _call(self, method: str, path: str, body: Json | None = None) -> Json:
        try:
            response = self._http.request(
                method,
                path,
                content=json.dumps(body) if body else None,
                headers={"Content-Type": "application/json"},
            )
            answer: Json = response.json()
        except (httpx.HTTPError, ValueError):
            raise SetupError(
                f"No Sportello answers at {self._address}. Start it with `{start_command()}`."
            ) from None
        if response.is_success:
            return answer
        detail = answer.get("detail")
        if isinstance(detail, list):
            detail = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in detail)
        raise Refused(detail)

    def _refused(self, refusal: Refused) -> int:
        self._console.print(f"sportello: {refusal}", soft_wrap=True)
        return 1


def _printable(text: str) -> str:
    """A model's or a page's words must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)

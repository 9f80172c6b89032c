"""The command line's connection to a running Sportello."""

import json
import re
import time
from collections.abc import Iterator
from typing import Any

import httpx

from services.gateway.web.gui_token import gui_token
from shared.errors import SetupError
from shared.settings import load_settings
from sportello.terminal import Refused, start_command

Json = dict[str, Any]

# Long enough for the launcher to restart a gateway that died.
PATIENCE_SECONDS = 30
RETRY_SECONDS = 0.5
ACTIVE = ("queued", "running")


class Away(SetupError):
    """Sportello, or its database, does not answer. It may be restarting."""


class Gateway:
    def __init__(self) -> None:
        settings = load_settings()
        token = gui_token(settings)
        self.address = settings.gui_address
        self._http = httpx.Client(
            base_url=self.address,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )

    def get(self, path: str, **query: object) -> Json:
        given = {name: str(value) for name, value in query.items() if value is not None}
        return self._call("GET", path, params=given)

    def post(self, path: str, body: Json | None = None) -> Json:
        headers = {"Content-Type": "application/json"}
        return self._call("POST", path, content=body and json.dumps(body), headers=headers)

    def job(self, name: str) -> Json:
        """`name` is a job's number, its id, or the start of just one."""
        prefix, number = name.lower().replace("-", ""), re.fullmatch(r"#?([0-9]{1,15})", name)
        may_be_id = re.fullmatch(r"[0-9a-f]{4,32}", prefix)
        if not (number or may_be_id):
            raise Refused(f"{name!r} is not a job's number, or at least 4 characters of its id.")
        found = self.get("/api/jobs", id_prefix=prefix, limit=2)["jobs"] if may_be_id else []
        if number:
            nearest = self.get("/api/jobs", before=int(number[1]) + 1, limit=1)["jobs"]
            found += [job for job in nearest if job["number"] == int(number[1])]
        if not (ids := {job["id"] for job in found}):
            raise Refused("There is no such job.")
        if len(ids) > 1:
            or_number = f", or '#{name}' for the job of that number" if number else ""
            raise Refused(f"{name} fits several jobs. Give more of the id{or_number}.")
        return self.get(f"/api/jobs/{ids.pop()}")

    def follow(self, job_id: str, after: int = 0) -> Iterator[Json]:
        """A job's events until it stops, each once, through any restart of the gateway."""
        url, lost_at = f"/api/jobs/{job_id}", None
        while True:
            resumed_after = after
            try:
                with self._http.stream("GET", f"{url}/events", params={"after": after}) as stream:
                    for line in stream.raise_for_status().iter_lines():
                        lost_at = None
                        if line.startswith("data: "):
                            event = json.loads(line.removeprefix("data: "))
                            after = event["number"]
                            yield event
                job = self.get(url)
            except (httpx.HTTPError, Away):
                lost_at = lost_at or time.monotonic()
                if time.monotonic() - lost_at > PATIENCE_SECONDS:
                    raise SetupError(
                        f"Sportello at {self.address} stopped answering. "
                        f"Job {job_id} is saved, and goes on when it is back."
                    ) from None
                time.sleep(RETRY_SECONDS)
                continue
            # If the stream had nothing more to give, the rest has been pruned.
            if job["state"] not in ACTIVE and after in (job["last_event"], resumed_after):
                return
            lost_at = None
            time.sleep(RETRY_SECONDS)

    def _call(self, method: str, path: str, **options: Any) -> Json:
        try:
            response = self._http.request(method, path, **options)
            answer: Json = response.json()
        except (httpx.HTTPError, ValueError):
            raise Away(
                f"No Sportello answers at {self.address}. Start it with `{start_command()}`."
            ) from None
        if response.is_success:
            return answer
        detail = answer.get("detail")
        if isinstance(detail, list):
            detail = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in detail)
            detail = detail.replace("Value error, ", "")
        if response.status_code == 401:
            raise SetupError(f"Sportello at {self.address} wants its token. Set GUI_TOKEN to it.")
        raise (Away if response.status_code == 503 else Refused)(detail)

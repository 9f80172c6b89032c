"""A whole Sportello, started as an operator starts it and used through its public interface."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil

from tests.support.waiting import eventually, free_ports

SPORTELLO = str(Path(sys.executable).with_name("sportello"))


class Api:
    """Requests to the gateway at `self.http`."""

    def submit(self, text, **fields):
        response = self.http.post("/api/jobs", json={"text": text, **fields})
        assert response.status_code == 202, response.text
        return response.json()

    def read(self, job):
        return self.http.get(f"/api/jobs/{job['id']}").json()

    def result(self, job):
        def stopped():
            try:
                now = self.read(job)
            except httpx.TransportError:
                return None
            return now if now.get("state") not in (None, "queued", "running") else None

        return eventually(stopped)

    def events(self, job, **headers):
        text = self.http.get(f"/api/jobs/{job['id']}/events", headers=headers).text
        lines = [line for line in text.split("\n") if line.startswith("data: ")]
        return [json.loads(line.removeprefix("data: ")) for line in lines]


class Stack(Api):
    def __init__(self, folder, model=None, **settings):
        self.folder = folder
        self.home = folder / "home"
        gui_port, site_port = free_ports(2)
        self.site = f"http://localhost:{site_port}"
        self.env = {
            **os.environ,
            "SPORTELLO_HOME": str(self.home),
            "SPORTELLO_OFFLINE": "1",
            "GUI_PORT": str(gui_port),
            "SITE_PORT": str(site_port),
            **({"LLM_BASE_URL": model.url, "LLM_MODEL": "fake"} if model else {}),
            **{name: str(value) for name, value in settings.items()},
        }
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{gui_port}", timeout=60)
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    def start(self):
        with (self.folder / "output").open("wb") as output:
            self.process = subprocess.Popen(
                [SPORTELLO, "up"],
                env=self.env,
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            eventually(lambda: "Sportello is up" in self.output or self.process.poll() is not None)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        """Press Ctrl-C."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(60)

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, name):
        children = psutil.Process(self.process.pid).children()
        return next(c for c in children if name == c.name() or c.cmdline()[-1:] == [name])

    def command(self, *arguments, **settings):
        return subprocess.run(
            [SPORTELLO, *arguments],
            env=self.env | settings,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )

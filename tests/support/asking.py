"""Model calls made by hand: straight to a client, or for a job that no worker runs."""

import threading
from collections import defaultdict

import pytest

from shared.jobs.model import Intent, State
from shared.jobs.run import Run
from shared.llm.catalogue import ModelInfo
from shared.llm.client import ModelClient
from shared.llm.errors import ModelError
from shared.llm.fallback import Call, complete
from shared.llm.request import Request
from shared.llm.types import Message
from tests.fakes.model import HttpError
from tests.support.people import by

KEY = "sk-or-v1-0123456789abcdef"
TOOLS = [{"type": "function", "function": {"name": "read", "parameters": {"type": "object"}}}]
HELLO = [Message(role="system", content="Be brief."), Message(role="user", content="Hello")]
PATIENCE = 20


class Pauses(threading.Event):
    """A call's stop signal, which notes the pauses between retries and skips them."""

    def __init__(self, then_stop=False):
        super().__init__()
        self.seconds = []
        self._then_stop = then_stop

    def wait(self, timeout=None):
        self.seconds.append(timeout)
        if self._then_stop:
            self.set()
        return self.is_set()


class Asker:
    def __init__(self, client, openrouter=False):
        self.close = client.close
        self.openrouter = openrouter
        self.quirks = defaultdict(set)
        self.attempts = []
        self._client = client

    def send(self, attempt):
        self.attempts.append(attempt)
        return self._client.send(attempt)


def running(jobs, asker=None, intent=Intent.CREATE):
    job = jobs.submit("a page", intent=intent, work=asker and by(asker))
    with jobs.changing(job.id) as change:
        change.set(state=State.RUNNING)
    return Run(jobs, change.job)


def connect(url, key, *, openrouter):
    return Asker(ModelClient(url, key), openrouter)


def ask(
    asker, messages=HELLO, models=("a/one",), deadline=PATIENCE, stop=None, on_text=None, **more
):
    listed = [ModelInfo(model) if isinstance(model, str) else model for model in models]
    options = {"max_tokens": 4_000} | more
    requests = [
        Request("chat", model, messages, asker.openrouter, quirks=asker.quirks[model.id], **options)
        for model in listed
    ]
    return complete(Call(deadline, stop or Pauses(), on_text), requests, asker.send)


def fail(client, **options):
    with pytest.raises(ModelError) as caught:
        ask(client, **options)
    return caught.value


def sent(model, name):
    return [request.body.get(name) for request in model.requests]


def labelled(status, **error):
    return HttpError(status, body={"error": error})

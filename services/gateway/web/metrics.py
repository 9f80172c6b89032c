"""Prometheus's metrics. They are read afresh for each scrape, so every gateway gives the same."""

from collections.abc import Iterable, Iterator, Mapping

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from services.gateway.reports.figures import count_requests, load_of, spend_by_model
from shared.jobs.events import Kind
from shared.jobs.model import ACTIVE, State
from shared.jobs.store import Jobs
from shared.jobs.tallies import count_events


def exposition(store: Jobs) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Figures(store))
    return generate_latest(registry)


class _Figures(Collector):
    def __init__(self, store: Jobs) -> None:
        self._store = store

    def collect(self) -> Iterable[Metric]:
        return [*self._gauges(), *self._counters()]

    def _gauges(self) -> Iterator[Metric]:
        load = load_of(self._store)
        yield GaugeMetricFamily("sportello_redis_up", "1 if Redis answers", load.redis)
        yield GaugeMetricFamily(
            "sportello_drafts_waiting", "Drafts held for a person", load.waiting
        )
        for name, field, meaning in (
            ("workers", "workers", "Worker processes that are alive"),
            ("jobs_queued", "queued", "Jobs that wait for a worker"),
            ("jobs_running", "running", "Jobs that a worker has in hand"),
            ("queue_wait_seconds", "longest_wait", "The longest wait of a job that is queued now"),
        ):
            gauge = GaugeMetricFamily(f"sportello_{name}", meaning, labels=["service"])
            for queue in load.queues:
                gauge.add_metric([queue.service], getattr(queue, field))
            yield gauge
        for name, meaning in (
            ("servers", "Play servers that are alive"),
            ("sockets", "Sockets that are open with a ticket"),
            ("games", "Games that are under way, with someone in them"),
        ):
            yield GaugeMetricFamily(f"sportello_play_{name}", meaning, getattr(load.play, name))

    def _counters(self) -> Iterator[Metric]:
        with self._store.engine.connect() as connection:
            accepted, commits = count_requests(connection)
            counts = count_events(connection)
            models = spend_by_model(connection)
        yield CounterMetricFamily("sportello_jobs_accepted", "Requests accepted", accepted)
        yield CounterMetricFamily("sportello_commits", "Commits published", commits)
        yield CounterMetricFamily(
            "sportello_hallucinations",
            "False claims of a change that were caught",
            counts[Kind.HALLUCINATION].total(),
        )
        stops = {state.value: counts[Kind.STATE][state] for state in State if state not in ACTIVE}
        yield _by("jobs_stopped", "Times a job stopped; a retry stops again", "state", stops)
        yield _by("errors", "Failed model calls, stages and builds", "kind", counts[Kind.ERROR])
        yield _by("tool_calls", "The agent's tool calls", "result", counts[Kind.TOOL_CALL])
        for name, field, meaning in (
            ("model_calls", "calls", "Model calls that were billed"),
            ("model_prompt_tokens", "prompt_tokens", "Tokens sent"),
            ("model_completion_tokens", "completion_tokens", "Tokens received"),
            ("model_cost_dollars", "cost", "Prices that the provider reported"),
        ):
            yield _by(name, meaning, "model", {row.model: getattr(row, field) for row in models})


def _by(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    counter = CounterMetricFamily(f"sportello_{name}", meaning, labels=[label])
    for key, value in sorted(values.items()):
        counter.add_metric([key], float(value))
    return counter

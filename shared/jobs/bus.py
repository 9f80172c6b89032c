"""Redis, which carries job ids, wake-ups and signs of life, and nothing that must be kept."""

import contextlib
import json
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import cast
from uuid import UUID, uuid4

import redis
import structlog
from celery import Celery
from kombu.exceptions import OperationalError
from redis.backoff import NoBackoff
from redis.retry import Retry

from shared.errors import SetupError, first_line
from shared.problems import HealthProblem
from shared.services import Service

log = structlog.get_logger()

NEWS_CHANNEL = "sportello:news"
NEWS_PAUSE_SECONDS = 0.015
WORKERS = "sportello:workers"
PROBLEMS = "sportello:problems"
NOTICES = "sportello:notices"
TUNNEL = "sportello:tunnel"
SOCKETS = "sportello:sockets"
PROBE = "sportello:probe"
ALIVE_SECONDS = 6
PROBE_SECONDS = 60
TIMEOUT_SECONDS = 3


def task_name(service: Service) -> str:
    return f"{service}.run_stage"


def queue_name(service: Service) -> str:
    return f"sportello.{service}"


def this_process() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


class Bus:
    def __init__(self, url: str) -> None:
        self.url = url
        try:
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=TIMEOUT_SECONDS,
                socket_connect_timeout=TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 1),
            )
            self._redis.ping()
        except (redis.RedisError, ValueError, TypeError) as error:
            raise SetupError(f"Cannot reach Redis at REDIS_URL: {first_line(error)}.") from None
        self.celery = _celery(url)
        self._away_until = 0.0
        self._news: set[UUID] = set()
        self._news_lock = threading.Lock()
        self._announcer = ThreadPoolExecutor(1, "news")

    def send(self, service: Service, job_id: UUID) -> None:
        """Queue a job's id. If Redis is away the sweeper sends it later, so this never raises."""
        if (began := time.monotonic()) < self._away_until:
            return
        try:
            self.celery.send_task(
                task_name(service),
                [str(job_id)],
                task_id=f"{job_id}:{uuid4().hex}",
                queue=queue_name(service),
            )
        except (OperationalError, redis.RedisError, OSError) as error:
            # One that has frozen would otherwise keep each request waiting for its timeout.
            if time.monotonic() - began >= TIMEOUT_SECONDS / 2:
                self._away_until = time.monotonic() + TIMEOUT_SECONDS * 2
            log.warning(f"Could not queue a job yet: {first_line(error)}", job=str(job_id))

    def announce(self, job_id: UUID) -> None:
        """Wake whoever follows this job. They also poll, so a lost wake-up only delays them."""
        with self._news_lock:
            if not self._news:
                self._announcer.submit(self._publish_news)
            self._news.add(job_id)

    def _publish_news(self) -> None:
        """On a thread of its own, so that a rush shares its messages and a dead Redis holds up
        no stage."""
        with self._news_lock:
            news, self._news = self._news, set()
        with contextlib.suppress(redis.RedisError):
            self._redis.publish(NEWS_CHANNEL, " ".join(map(str, news)))
        time.sleep(NEWS_PAUSE_SECONDS * min(len(news), 10))

    def backlog(self, service: Service) -> int:
        return self._redis.llen(queue_name(service))

    def queued(self, service: Service) -> set[str]:
        """The ids of the jobs that are in a service's queue."""
        messages = cast(list[bytes], self._redis.lrange(queue_name(service), 0, -1))
        return {json.loads(message)["headers"]["id"].partition(":")[0] for message in messages}

    def _now(self) -> int:
        """By Redis's clock, because the workers' own may differ."""
        return self._redis.time()[0]

    def mark_alive(self, service: Service) -> None:
        now = self._now()
        self._redis.zadd(WORKERS, {f"{service} {this_process()}": now + ALIVE_SECONDS})
        self._redis.zremrangebyscore(WORKERS, 0, now)

    def processes(self) -> list[tuple[Service, str]]:
        """Each worker that has reported in lately, with its "host:pid"."""
        marks = self._redis.zrangebyscore(WORKERS, self._now(), "+inf")
        named = (mark.decode().partition(" ") for mark in cast(list[bytes], marks))
        return [(Service(service), process) for service, _, process in named]

    def workers(self) -> dict[Service, int]:
        alive = Counter(service for service, _ in self.processes())
        return {service: alive[service] for service in Service if service is not Service.GATEWAY}

    def alive(self) -> set[Service]:
        return {service for service, _ in self.processes()}

    def report_problems(self, service: Service, problems: Iterable[HealthProblem]) -> None:
        """Replace this process's earlier report. It lapses if the process goes silent."""
        report = [each.model_dump(mode="json") | {"services": [service]} for each in problems]
        key = f"{PROBLEMS}:{service} {this_process()}"
        self._redis.set(key, json.dumps(report), ex=ALIVE_SECONDS)

    def problems(self) -> list[HealthProblem]:
        """What the workers that are alive have reported."""
        keys = sorted(f"{PROBLEMS}:{service} {process}" for service, process in self.processes())
        reports = cast(list[bytes | None], self._redis.mget(keys)) if keys else []
        return [HealthProblem(**each) for report in reports for each in json.loads(report or "[]")]

    def report_sockets(self, count: int) -> None:
        self._redis.set(f"{SOCKETS}:{this_process()}", count, ex=ALIVE_SECONDS)

    def sockets(self) -> list[int]:
        """How many visitors each play server that is alive has."""
        keys = [f"{SOCKETS}:{each}" for kind, each in self.processes() if kind is Service.PLAY]
        counts = cast(list[bytes | None], self._redis.mget(keys)) if keys else []
        return [int(count or 0) for count in counts]

    def claim_notice(self, name: str, job_id: UUID, seconds: int) -> bool:
        """Whether this job was the first to claim it. Without Redis, a notice is repeated."""
        with contextlib.suppress(redis.RedisError):
            self._redis.set(f"{NOTICES}:{name}", job_id.hex, nx=True, ex=seconds)
            return self._redis.get(f"{NOTICES}:{name}") in (None, job_id.hex.encode())
        return True

    def leave_probe(self) -> tuple[UUID, str]:
        """A name, and an answer to it that only a server with this Redis can give."""
        name, answer = uuid4(), uuid4().hex
        self._redis.set(f"{PROBE}:{name}", answer, ex=PROBE_SECONDS)
        return name, answer

    def answer_probe(self, name: UUID) -> bytes | None:
        return cast(bytes | None, self._redis.get(f"{PROBE}:{name}"))

    def report_tunnel(self, address: str | None) -> None:
        """It lapses if the tunnel goes silent."""
        self._redis.set(TUNNEL, address or "", ex=ALIVE_SECONDS)

    def tunnel_address(self) -> str | None:
        with contextlib.suppress(redis.RedisError):
            return cast(bytes, self._redis.get(TUNNEL) or b"").decode() or None
        return None


def _celery(url: str) -> Celery:
    app = Celery("sportello", set_as_current=False, fixups=[])
    broker = url.replace("unix://", "redis+socket://", 1)
    if url.startswith("unix://"):
        broker = broker.replace("?db=", "?virtual_host=")
    app.conf.update(
        broker_url=broker,
        broker_use_ssl=(
            {"ssl_cert_reqs": "required"}
            if url.startswith("rediss://") and "ssl_cert_reqs" not in url
            else False
        ),
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_connection_timeout=TIMEOUT_SECONDS,
        broker_transport_options={
            "socket_timeout": TIMEOUT_SECONDS,
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "socket_keepalive": True,
            "ack_emulation": False,
            "max_retries": 1,
            "interval_start": 0,
        },
        # Leases and the sweeper do the redelivering: Celery's own either loses or doubles work.
        task_acks_late=False,
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        worker_prefetch_multiplier=1,
        # Or a worker whose threads are all busy would hold jobs that another could start.
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app

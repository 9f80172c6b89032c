"""Redis, which carries job ids, wake-ups and signs of life, and nothing that must be kept."""

import contextlib
from uuid import UUID

import redis
import structlog
from celery import Celery
from kombu.exceptions import OperationalError
from redis.backoff import NoBackoff
from redis.retry import Retry

from shared.errors import SetupError, first_line
from shared.services import Service

log = structlog.get_logger()

NEWS_CHANNEL = "sportello:news"
ALIVE_SECONDS = 6
TIMEOUT_SECONDS = 3


def task_name(service: Service) -> str:
    return f"{service}.run_stage"


def queue_name(service: Service) -> str:
    return f"sportello.{service}"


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

    def send(self, service: Service, job_id: UUID) -> None:
        """Queue a job's id. If Redis is away the sweeper sends it later, so this never raises."""
        try:
            self.celery.send_task(task_name(service), [str(job_id)], queue=queue_name(service))
        except (OperationalError, redis.RedisError, OSError) as error:
            log.warning(f"Could not queue a job yet: {first_line(error)}", job=str(job_id))

    def announce(self, job_id: UUID) -> None:
        """Wake whoever follows this job. They also poll, so a lost wake-up only delays them."""
        with contextlib.suppress(redis.RedisError):
            self._redis.publish(NEWS_CHANNEL, str(job_id))

    def backlog(self, service: Service) -> int:
        return int(self._redis.llen(queue_name(service)))

    def mark_alive(self, service: Service) -> None:
        self._redis.set(f"sportello:alive:{service}", 1, ex=ALIVE_SECONDS)

    def alive(self) -> set[Service]:
        marks = self._redis.mget([f"sportello:alive:{service}" for service in Service])
        return {service for service, mark in zip(Service, marks, strict=True) if mark}

    def workers(self) -> dict[Service, int]:
        """How many processes of each worker service are alive."""
        alive = self.alive()
        return {s: int(s in alive) for s in Service if s is not Service.GATEWAY}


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
            "max_retries": 1,
            "interval_start": 0,
        },
        # Leases and the sweeper do the redelivering: Celery's own either loses or doubles work.
        task_acks_late=False,
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app

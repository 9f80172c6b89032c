"""One log format for every service."""

import logging
import sys

import structlog


def configure_logs(service: str, level: str) -> None:
    def name_service(
        _logger: object, _method: str, event: structlog.typing.EventDict
    ) -> structlog.typing.EventDict:
        return {**event, "logger": service}

    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="%H:%M:%S", utc=False),
            name_service,
            # Rich tracebacks print local variables, and those can hold secrets.
            structlog.dev.ConsoleRenderer(
                colors=sys.stderr.isatty(),
                exception_formatter=structlog.dev.plain_traceback,
                pad_level=False,
                pad_event_to=0,
            ),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    logging.basicConfig(
        level=logging.INFO if level == "debug" else logging.ERROR,
        format=f"%(asctime)s [%(levelname)s] %(message)s [{service}]",
        datefmt="%H:%M:%S",
    )

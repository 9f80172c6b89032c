"""The process in which `patterns.py` has its searches run. It imports nothing of Sportello's."""

import json
import pickle
import signal
import sys

import regex


def main() -> None:
    seconds, searches = pickle.load(sys.stdin.buffer)
    for pattern, text in searches:
        # Nothing handles this timer's signal, so it ends the process, even inside C code. It
        # counts processor time, which a busy machine does not use up.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        answer = _search(pattern, text)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(answer), flush=True)


def _search(pattern: str, text: str) -> tuple[int | None, str | None]:
    try:
        found = regex.search(pattern, text, regex.MULTILINE)
    except MemoryError:
        return None, "it takes too much memory"
    except Exception as error:
        # Besides its own error, the parser raises KeyError, RecursionError and more.
        return None, f"it is not a regular expression: {error}"
    return found.start() if found else None, None


if __name__ == "__main__":
    main()

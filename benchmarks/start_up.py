"""Time `make run` to its banner, and a mention to its acknowledgement in the fake Discord.

.venv/bin/python -m benchmarks.start_up
"""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.fakes.discord import FakeDiscord
from tests.support.stack import Stack
from tests.support.waiting import eventually

STARTS, MENTIONS, BUILDS = 7, 20, 5


def report(name, seconds):
    print(f"{name}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


def start(stack):
    began = time.monotonic()
    make = subprocess.Popen(
        ["make", "run"], env=stack.env, stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    assert any("Sportello is up" in line for line in make.stdout)
    took = time.monotonic() - began
    os.killpg(make.pid, signal.SIGINT)
    make.communicate()
    return took


def acknowledgement(discord):
    channel, began = discord.add_channel("bench"), time.monotonic()
    mention = discord.say(discord.user("member"), "@Sportello hey", channel)
    took = eventually(lambda: discord.replies_to(mention))[0].history[0].at - began
    time.sleep(0.2)
    return took


def build(stack):
    began = time.monotonic()
    assert stack.result(stack.submit("make a snake game"))["url"]
    return time.monotonic() - began


def main():
    os.environ["SPORTELLO_ENV_FILE"] = os.devnull
    with tempfile.TemporaryDirectory() as folder, FakeDiscord() as discord:
        stack = Stack(Path(folder))
        start(stack)
        report("Second start", [start(stack) for _ in range(STARTS)])
        with Stack(Path(folder), **discord.env) as stack:
            discord.wait_until_connected()
            time.sleep(4)
            report("Acknowledgement", [acknowledgement(discord) for _ in range(MENTIONS)])
            report("Stock snake, request to link", [build(stack) for _ in range(BUILDS)])


if __name__ == "__main__":
    main()

import contextlib
import random
import socket
import time

# Below those that the system hands out, which any connection could take before a server starts.
PORTS = range(11_000, 32_000)


def eventually(condition, seconds=180):
    """The first true value of `condition()`. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "what the test was waiting for never happened"
        time.sleep(0.05)
    return value


def free_ports(count):
    ports = set()
    while len(ports) < count:
        port = random.SystemRandom().choice(PORTS)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)

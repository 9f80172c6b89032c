"""Mixed jobs through the Compose topology while its parts fail, and an audit of what came of it."""

import random
from concurrent.futures import ThreadPoolExecutor

from tests.support.chaos.audit import audit
from tests.support.chaos.scene import Scene
from tests.support.chaos.traffic import KINDS, run_errand


def run_chaos(folder, chromium, rounds, *, jobs, seed, scale, say=lambda line: None):
    """The faults of a round strike together, in the midst of its share of the jobs.

    The seed decides the jobs and the model's failures. The timing is the machine's.
    """
    chance = random.Random(seed)
    # Most faults bring a job of their own to strike.
    count = jobs - sum(getattr(fault, "brings_a_job", 0) for faults in rounds for fault in faults)
    kinds = [KINDS[number % len(KINDS)] for number in range(count)]
    chance.shuffle(kinds)
    with Scene(folder, chromium, scale, seed) as scene, ThreadPoolExecutor(100) as pool:
        for number, faults in enumerate(rounds):
            say(", ".join(fault.name for fault in faults))
            work = [
                pool.submit(run_errand, scene, scene.errand(kind), chance.uniform(0, 3))
                for kind in kinds[number :: len(rounds)]
            ]
            work += [pool.submit(fault, scene) for fault in faults]
            for each in work:
                each.result()
            scene.cluster.wait_until_whole()
        return audit(scene)

import io
import threading

from PIL import Image

from services.debug_worker.clips import film_next
from tests.support.pages import script_a_build


def test_a_game_is_filmed_after_it_is_published(workshop, model, checker):
    def film():
        return film_next(workshop.jobs, workshop.mirror, checker, threading.Event())

    script_a_build(model, contentType="arcade-game")
    job = workshop.build(until="publisher")
    assert not film()
    job = workshop.run(job)
    assert job.state == "done" and film() and not film()
    assert Image.open(io.BytesIO(workshop.jobs.clip(job.id))).n_frames > 2
    assert workshop.jobs.get(job.id).last_event == job.last_event + 1

import io
import random

import pytest
from PIL import Image

from shared.site.thumbnails import thumbnail
from tests.fakes.model import HttpError
from tests.support.pages import script_a_build


@pytest.mark.parametrize("reply", [HttpError(402), "Groovy.", {"description": 7, "icon": "<b>"}])
def test_the_plans_words_serve_when_the_scribes_are_unusable(workshop, model, reply):
    script_a_build(model, description="It counts waves.")
    model.always("scribe", reply)
    job = workshop.build(until="tester")
    with workshop.jobs.changing(job.id) as change:
        change.set(stage="scribe")
    entry = workshop.run(job, until="publisher").work.entry
    assert (entry.description, entry.icon) == ("It counts waves.", "🧰")


def test_even_pure_noise_makes_a_thumbnail_of_at_most_60_kb():
    noise = Image.frombytes("RGB", (585, 1266), random.Random(1).randbytes(585 * 1266 * 3))
    screenshot = io.BytesIO()
    noise.save(screenshot, "JPEG", quality=95)
    small = thumbnail(screenshot.getvalue())
    assert len(small) <= 60_000 and Image.open(io.BytesIO(small)).format == "JPEG"

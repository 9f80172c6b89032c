"""The samples are a fifth of a second of a tone, encoded by FFmpeg and tagged "Gordita"."""

import base64
import random
from pathlib import Path

import pytest

from services.gateway.uploads.accepting import Refused, accept
from tests.support.messages import said
from tests.support.visiting import phone

__all__ = ["phone"]

SAMPLES = sorted((Path(__file__).parents[3] / "support/sounds").iterdir())
SECONDS_OF = """async (encoded) => {
  const bytes = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
  return (await new OfflineAudioContext(1, 1, 8000).decodeAudioData(bytes.buffer)).duration;
}"""


def test_a_sound_loses_its_tags_and_still_plays(phone):
    page = phone.new_page()
    for sample in SAMPLES:
        tagged = sample.read_bytes()
        clean = accept(sample.name, tagged).content
        assert b"Gordita" in tagged and b"Gordita" not in clean, sample.name
        assert 0.1 < page.evaluate(SECONDS_OF, base64.b64encode(clean).decode()) < 0.26
        assert accept(sample.name, clean).content == clean
    page.close()


def test_an_ogg_page_that_holds_no_tags_keeps_its_checksum():
    tagged = SAMPLES[0].with_name("opus.ogg").read_bytes()
    last_page = tagged[tagged.rindex(b"OggS") :]
    assert accept("a.ogg", tagged).content.endswith(last_page)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_damaged_sound_is_taken_or_refused(sample):
    whole, chance, refusals = sample.read_bytes(), random.Random(1), []
    for end in range(8, len(whole), 13):
        damaged = bytearray(whole[:end])
        damaged[chance.randrange(end)] = chance.randrange(256)
        try:
            assert accept("a", bytes(damaged)).content
        except Refused as refused:
            refusals.append(str(refused))
    assert any(said(refusal, "upload.damaged") for refusal in refusals)

import io
import random

from PIL import Image

from shared.site.thumbnails import thumbnail


def test_even_pure_noise_makes_a_thumbnail_of_at_most_60_kb():
    noise = Image.frombytes("RGB", (585, 1266), random.Random(1).randbytes(585 * 1266 * 3))
    screenshot = io.BytesIO()
    noise.save(screenshot, "JPEG", quality=95)
    small = thumbnail(screenshot.getvalue())
    assert len(small) <= 60_000 and Image.open(io.BytesIO(small)).format == "JPEG"

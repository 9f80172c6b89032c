"""Tell from a screenshot whether a line of text can be read."""

import io
import math

from PIL import Image, ImageChops

# As in `probe/layout.js`: below this WCAG ratio, and this distance in any channel, two colours
# look like one.
SAME_LIGHT, SAME_HUE = 1.4, 70
# Letters put an edge at a tenth of a line's pixels or more. Stars and grain put far fewer.
MIN_EDGES = 0.015
_SCALE = 80
# On this scale a ratio of luminances is a difference.
_LOG_LIGHT = [round(_SCALE * math.log(((v / 255) ** 2.2 + 0.05) / 0.05)) for v in range(256)]


def is_unreadable(png: bytes) -> bool:
    """Whether the picture lacks the upright edges of letters. A gradient has none."""
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    width, height = picture.size
    if width < 5:
        return False

    def edges(channel: Image.Image, least: float) -> int:
        left, right = channel.crop((0, 0, width - 2, height)), channel.crop((2, 0, width, height))
        return sum(ImageChops.difference(left, right).histogram()[math.ceil(least) :])

    in_light = edges(picture.convert("L").point(_LOG_LIGHT), _SCALE * math.log(SAME_LIGHT))
    in_hue = (edges(channel, SAME_HUE) for channel in picture.split())
    return max(in_light, *in_hue) < width * height * MIN_EDGES

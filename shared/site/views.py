"""A page as a model is shown it."""

import base64
from collections.abc import Sequence
from typing import NamedTuple


class View(NamedTuple):
    # For the model: when, and on what screen, it was taken.
    label: str
    # Already small, because a model's bill for a picture goes by its area.
    jpeg: bytes
    # The lines that the page showed then, and in no earlier view.
    text: str = ""

    @property
    def data_url(self) -> str:
        return f"data:image/jpeg;base64,{base64.b64encode(self.jpeg).decode()}"


def captions(views: Sequence[View]) -> str:
    return "\n".join(f"Picture {number}: {view.label}." for number, view in enumerate(views, 1))

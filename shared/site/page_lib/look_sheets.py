"""A look's style sheet: its fonts, the rules that all looks share, and its own."""

import re
from functools import cache
from pathlib import Path

from shared.site.page_lib.packages import packages
from shared.site.plan import Look

SOURCES = Path(__file__).with_name("looks")
# A browser fetches a subset only if the page has a character in its range. The last one wins.
SUBSETS = {
    "latin-ext": "U+100-2FF, U+1D00-1DBF, U+1E00-1EFF, U+2020, U+20A0-20C0, U+2C60-2C7F",
    "latin": "U+0-FF, U+131, U+152-153, U+2BB-2BC, U+2C6, U+2DA, U+2DC, U+2000-206F, U+20AC, "
    "U+2122, U+2191, U+2193, U+2212",
}


def look_sheet(file_name: str) -> bytes | None:
    """None for noir, which is the site's theme."""
    looks = (look for look in Look if look is not Look.NOIR and file_name == f"{look}.css")
    return next(map(_sheet, looks), None)


@cache
def _sheet(look: Look) -> bytes:
    base, own = ((SOURCES / f"{name}.css").read_text("utf-8") for name in ("base", look))
    families = re.findall(r'--kit-(?:font|heading): "([^"]+)"', own)
    faces = (_font_face(family, subset) for family in dict.fromkeys(families) for subset in SUBSETS)
    return "\n".join([*faces, base, own]).encode()


def _font_face(family: str, subset: str) -> str:
    name = family.lower().replace(" ", "-")
    folder = next(p.folder for p in packages() if p.name == f"@fontsource-variable/{name}")
    return (
        f'@font-face {{\n  font-family: "{family}";\n  font-weight: 200 900;\n'
        f"  font-display: swap;\n  unicode-range: {SUBSETS[subset]};\n"
        f'  src: url("../{folder}/{name}-{subset}-wght-normal.woff2") format("woff2");\n}}'
    )

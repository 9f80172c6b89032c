"""Which jobs a search finds: those that every one of its words fits, in any order."""

import re
from collections.abc import Mapping

from sqlalchemy import ColumnElement, Text, and_, cast, func, or_, true

from services.gateway.reports.figures import OPERATOR
from shared.db.tables import jobs

# Phones type the first of these, and keyboards the second.
CURLY, STRAIGHT = "\u2018\u2019\u02bc\u201c\u201d\u201e", "'''" + '"""'
ASKER_NAME = jobs.c.work["request"]["asker"]["name"].astext
_PAGE = func.coalesce(jobs.c.work["draft"]["page"].astext, jobs.c.work["target"]["pages"][0].astext)
_TITLES = (jobs.c.work[part]["title"].astext for part in ("draft", "plan"))
_SEARCHED = func.concat_ws(" ", jobs.c.text, ASKER_NAME, *_TITLES, type_=Text)
# Slow, so it is only for words with a quote in them.
_STRAIGHTENED = func.translate(_SEARCHED, CURLY, STRAIGHT, type_=Text)


def matching(search: str, titles: Mapping[str, str]) -> ColumnElement[bool]:
    """`titles` has today's title for each page's path. A job keeps the one that it knew."""
    words = [word.strip('",') or word for word in _plain(search.replace("\0", "")).split()]
    operator = OPERATOR.lower().split()
    plain_titles = {path: _plain(title) for path, title in titles.items()}

    def fits(word: str) -> ColumnElement[bool]:
        searched = _STRAIGHTENED if set(word) & set(STRAIGHT) else _SEARCHED
        ways = [searched.icontains(word, autoescape=True)]
        if re.fullmatch(r"#?[0-9]{1,18}", word):
            has_number = jobs.c.number == int(word.removeprefix("#"))
            # "#123456" may be a colour, but "#12" is not looked for inside one.
            whole_word = _SEARCHED.regexp_match(rf"{word}\M")
            ways = [has_number, whole_word if word.startswith("#") else ways[0]]
        if re.fullmatch(r"[0-9a-f][0-9a-f-]{7,}", word):
            ways.append(cast(jobs.c.id, Text).startswith(word))
        if paths := [path for path, title in plain_titles.items() if word in title]:
            ways.append(_PAGE.in_(paths))
        if word.endswith(".html"):
            ways.append(_PAGE.iendswith(word, autoescape=True))
        if word in operator and operator[-1] in words:
            ways.append(jobs.c.user_id.is_(None))
        return or_(*ways)

    return and_(true(), *map(fits, dict.fromkeys(words)))


def _plain(text: str) -> str:
    return text.translate(str.maketrans(CURLY, STRAIGHT)).lower()

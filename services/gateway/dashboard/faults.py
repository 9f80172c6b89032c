"""What the dashboard says when an address is wrong, or a route cannot do what it was asked."""

import re
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from services.gateway.uploads.accepting import Refused
from services.gateway.web.faults import EXPECTED, Fault, fault_of
from shared.messages import say

# Starlette logs any other `Exception` after it has been answered.
EXPLAINED = (HTTPException, RequestValidationError, Refused, *EXPECTED, Exception)
NO_SUCH_PAGE = "The dashboard has no page at this address."
UNEXPECTED = "That went wrong on Sportello's side. The gateway's log has the reason."
LONGEST_QUOTE = 40


def explained(error: Exception) -> Fault:
    match error:
        case HTTPException(status_code=404 | 405 as status):
            is_bare = error.detail == HTTPStatus(status).phrase
            return Fault(status, NO_SUCH_PAGE if is_bare else error.detail)
        case HTTPException():
            return Fault(error.status_code, error.detail)
        case RequestValidationError():
            return _invalid(error.errors())
        case Refused():
            return Fault(422, str(error).replace("`", ""))
    return fault_of(error) if isinstance(error, EXPECTED) else Fault(500, UNEXPECTED)


def _invalid(errors: Sequence[Any]) -> Fault:
    first = errors[0]
    if first["loc"][0] == "path":
        return Fault(404, NO_SUCH_PAGE)
    if first["loc"][0] == "query":
        return Fault(422, _bad_query([e for e in errors if e["loc"][:2] == first["loc"][:2]]))
    if first["type"] == "string_too_long":
        length, most = len(first["input"]), first["ctx"]["max_length"]
        return Fault(422, say("notice.too_long", length=length, most=most))
    return Fault(422, f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ')}")


def _bad_query(errors: Sequence[Any]) -> str:
    """All are about one parameter: a union has an error for each of its types."""
    kind, name, given = errors[0]["type"], errors[0]["loc"][1], errors[0]["input"]
    if kind == "missing":
        return f"This address needs a “{name}”, and has none."
    if kind == "string_too_long":
        most = errors[0]["ctx"]["max_length"]
        return f"The “{name}” in this address is too long: it can have {most:,} characters."
    expected = " ".join(error.get("ctx", {}).get("expected", "") for error in errors)
    choices = dict.fromkeys(filter(None, re.findall(r"'([^']*)'", expected)))
    wrong = f"The “{name}” in this address cannot be “{str(given)[:LONGEST_QUOTE]}”."
    return f"{wrong} It can be one of: {', '.join(choices)}." if choices else wrong

"""The keyless outside services that pages may call, and the answers that the Tester plays with."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from jinja2 import Template, TemplateError
from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

from shared.errors import SetupError
from shared.settings import Settings
from shared.toml_file import read_toml

SHIPPED = Path(__file__).with_suffix(".toml")
HOSTS_FILE = "public-apis.toml"
DAYS = 7
# Beside the names that a request selects, an answer always has these.
ALWAYS_SENT = ("time", "interval")


class PublicApi(BaseModel, extra="forbid", frozen=True):
    gives: str
    # Without a query. It goes into a Content-Security-Policy as it is.
    address: str = Field(pattern=r"^https://[a-z0-9.-]+/[\w./~%-]*$")
    usage: str = ""
    # Query parameters that each list the keys wanted in the answer's object of the same name.
    selects: tuple[str, ...] = ()
    # JSON, as a Jinja template that is given `days` and `query`.
    answer: str

    @model_validator(mode="after")
    def _answers_in_json(self) -> Self:
        try:
            self.recorded_answer(self.address)
        except KeyError as name:
            raise ValueError(f"the answer has no {name}, which is in selects") from None
        except (TemplateError, ValueError) as error:
            raise ValueError(f"the answer is not JSON ({error})") from None
        return self

    @property
    def reference(self) -> str:
        """For a model."""
        return f"{self.address} gives {self.gives}. {self.usage}".strip()

    def recorded_answer(self, url: str) -> Any:
        """Raises `KeyError` with a name that the request selects and the recording lacks."""
        query = dict(parse_qsl(urlsplit(url).query))
        answer = self._render(query)
        for part in self.selects:
            recorded = answer.pop(part)
            if part in query:
                names = [*(n for n in ALWAYS_SENT if n in recorded), *query[part].split(",")]
                answer[part] = {name: recorded[name] for name in names}
        return answer

    def _render(self, query: Mapping[str, str]) -> Any:
        today = datetime.now(UTC).date()
        days = [str(today + timedelta(days=ahead)) for ahead in range(DAYS)]
        return json.loads(_template(self.answer).render(days=days, query=query))


PublicApis = Mapping[str, PublicApi]
_TABLES = TypeAdapter(dict[str, PublicApi])


@cache
def shipped_apis() -> PublicApis:
    return _read(SHIPPED)


def public_apis(settings: Settings) -> PublicApis:
    """Raises `SetupError` if the host's file is wrong."""
    path = settings.sportello_home / HOSTS_FILE
    return {**shipped_apis(), **(_read(path) if path.exists() else {})}


def api_for(url: str, apis: PublicApis) -> PublicApi | None:
    """As a Content-Security-Policy matches: only an address that ends in a slash is a prefix."""
    bare = url.partition("?")[0]
    return next(
        (
            api
            for api in apis.values()
            if bare == api.address or (api.address.endswith("/") and bare.startswith(api.address))
        ),
        None,
    )


def references(apis: Iterable[PublicApi]) -> str:
    return "\n".join(f"- {api.reference}" for api in apis)


def _read(path: Path) -> PublicApis:
    try:
        return _TABLES.validate_python(read_toml(path))
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise SetupError(f"Wrong setting: {key} in {path}: {fault['msg']}.") from None


@cache
def _template(source: str) -> Template:
    template: Template = Template(source)
    return template

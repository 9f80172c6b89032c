"""Which model serves which stage, and which one each server has chosen. None is called here."""

import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection

from shared.db.facts import recall, remember
from shared.errors import SetupError
from shared.settings import Settings

Role = Literal[
    "router",
    "chat",
    "read",
    "edit",
    "fix",
    "git",
    "config",
    "summary",
    "architect",
    "builder",
    "repair",
    "scribe",
    "generalizer",
    "search",
    "research",
    "vision",
    "cowrite",
    "game",
    "tutor",
    "illustration",
]
# An ordinary model would make up what it cannot look up, see or draw, so none stands in for these.
SPECIAL: frozenset[Role] = frozenset({"search", "research", "vision", "illustration"})

MENU_FACT = "model_menu"
SHIPPED = Path(__file__).parent / "llm" / "models.toml"


class Presets(BaseModel, extra="forbid"):
    default: str = ""
    fallbacks: list[str] = []
    presets: dict[str, str] = {}
    stages: dict[Role, str] = {}

    def id_of(self, name: str) -> str:
        return self.presets.get(name, name)

    def models_for(self, role: Role, chosen: str | None = None) -> list[str]:
        """The wanted model, then its fallbacks."""
        if role in SPECIAL:
            own = self.stages.get(role)
            return [self.id_of(own)] if own else []
        names = [self.stages.get(role, chosen or self.default), self.default, *self.fallbacks]
        return list(dict.fromkeys(self.id_of(name) for name in names))


class Menu(BaseModel):
    """The models that can be chosen, by name."""

    default: str
    models: dict[str, str]
    searches: bool = False

    def named(self, wish: str) -> str:
        """Its id. The `ValueError` lists the names."""
        for name, id_ in self.models.items():
            if wish.strip().lower() in (name.lower(), id_.lower()):
                return id_
        raise ValueError(f"The models are: {', '.join(self.models)}.")


def uses_openrouter(settings: Settings) -> bool:
    if settings.bedrock_model_id:
        return False
    return not settings.llm_base_url or urlsplit(settings.llm_base_url).hostname == "openrouter.ai"


def check_provider(settings: Settings) -> None:
    if settings.bedrock_model_id and not find_spec("boto3"):
        raise SetupError(
            "BEDROCK_MODEL_ID is set, but boto3 is missing. "
            "Install Sportello with its extra, as sportello[bedrock]."
        )


def named_models(settings: Settings) -> dict[str, str]:
    """What can be chosen from chat: every preset, and the model that the operator set."""
    presets = load_presets(settings)
    shipped = {} if settings.bedrock_model_id else _read(SHIPPED)["presets"]
    return {presets.default: presets.default, **shipped, **presets.presets}


def menu_of(settings: Settings) -> Menu:
    presets = load_presets(settings)
    return Menu(
        default=presets.default,
        models=named_models(settings),
        searches=bool(presets.models_for("search")),
    )


def offer_menu(connection: Connection, settings: Settings) -> None:
    """For the gateway, which is given none of the model's settings."""
    remember(connection, MENU_FACT, menu_of(settings).model_dump() if settings.has_model else {})


def offered_menu(connection: Connection) -> Menu | None:
    """None if no model is set."""
    menu = recall(connection, MENU_FACT)
    return Menu.model_validate(menu) if menu else None


def choose_model(connection: Connection, menu: Menu, guild_id: int | None, wish: str) -> str:
    """Store a server's choice, or with no server the host's, and return the model's id."""
    chosen = menu.named(wish)
    remember(connection, _fact(guild_id), {"id": chosen, "instead_of": menu.default})
    return chosen


def chosen_model(connection: Connection, menu: Menu, guild_id: int | None) -> str:
    """The id of the model that answers on a server."""
    return stored_choice(connection, menu.default, guild_id) or menu.named(menu.default)


def stored_choice(connection: Connection, default: str, guild_id: int | None) -> str | None:
    """The server's, or else the host's. A choice lapses when the operator sets another default."""
    for fact in dict.fromkeys((_fact(guild_id), _fact(None))):
        choice = recall(connection, fact)
        if choice and choice["instead_of"] == default:
            return str(choice["id"])
    return None


def _fact(guild_id: int | None) -> str:
    return "model" if guild_id is None else f"model:{guild_id}"


def load_presets(settings: Settings) -> Presets:
    # The shipped ids mean nothing to another server, which may have a "qwen" of its own.
    merged = _read(SHIPPED) if uses_openrouter(settings) else {}
    path = settings.llm_presets or settings.sportello_home / "models.toml"
    if settings.llm_presets or path.exists():
        for key, value in _read(path).items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_tables else value
    if default := settings.bedrock_model_id or settings.llm_model:
        merged["default"] = default
    try:
        presets = Presets.model_validate(merged)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"][:2]))
        raise SetupError(f"Wrong setting: {key} in {path}: {fault['msg']}.") from None

    if uses_openrouter(settings):
        for name in (presets.default, *presets.fallbacks, *presets.stages.values()):
            if "/" not in presets.id_of(name):
                source = "LLM_MODEL" if name == settings.llm_model else path
                raise SetupError(
                    f"Wrong setting: {source} names {name!r}, which is neither a preset "
                    f"({', '.join(presets.presets)}) nor an OpenRouter id such as z-ai/glm-4.6."
                )
    return presets


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise SetupError(f"Wrong setting: {path} is not valid TOML: {error}.") from None

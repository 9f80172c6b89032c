"""Which model serves which stage, and what a call may take. None is called here."""

from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError
from pydantic_core import PydanticCustomError

from shared.errors import SetupError
from shared.modes import MODES, Allowance, Effort, Intent
from shared.settings import Settings
from shared.toml_file import read_toml

# Whom a call is made as: a mode of the agent, or one of the others that ask a model.
Role = (
    Intent
    | Literal["router", "summary", "vision", "illustration"]
    | Literal["architect", "builder", "repair", "review", "scribe", "generalizer"]
)
ALLOWANCES: dict[Role, Allowance] = {
    **{intent: mode.allowance for intent, mode in MODES.items() if mode.allowance},
    "router": Allowance(15, 400, Effort.NONE),
    "summary": Allowance(20, 1_500, Effort.NONE),
    "vision": Allowance(90, 2_000, Effort.NONE),
    "illustration": Allowance(120, 8_000, Effort.NONE),
    "architect": Allowance(300, 16_000, Effort.MEDIUM),
    "builder": Allowance(900, 48_000, Effort.MEDIUM),
    "repair": Allowance(600, 48_000, Effort.MEDIUM),
    "review": Allowance(90, 4_000, Effort.LOW),
    "scribe": Allowance(30, 1_500, Effort.NONE),
    "generalizer": Allowance(90, 8_000, Effort.LOW),
}
# These take a model that can see, search the web or draw.
SEEING: frozenset[Role] = frozenset({"vision", "review"})
SPECIAL: frozenset[Role] = SEEING | {Intent.SEARCH, Intent.RESEARCH, "illustration"}

SHIPPED = Path(__file__).parent / "llm" / "models.toml"


def _known_role(name: str) -> str:
    if name not in ALLOWANCES:
        raise PydanticCustomError("role", "Use one of {known}", {"known": ", ".join(ALLOWANCES)})
    return name


def _as_list(names: object) -> object:
    return ([names] if names else []) if isinstance(names, str) else names


RoleName = Annotated[str, AfterValidator(_known_role)]


class Presets(BaseModel, extra="forbid"):
    default: str = ""
    fallbacks: list[str] = []
    presets: dict[str, str] = {}
    stages: dict[RoleName, Annotated[list[str], BeforeValidator(_as_list)]] = {}
    reasoning: dict[RoleName, Effort] = {}

    def id_of(self, name: str) -> str:
        return self.presets.get(name, name)

    def models_for(self, role: Role, chosen: str | None = None) -> list[str]:
        """The wanted model, then its fallbacks."""
        names = self.stages.get(role, [])
        if role not in SPECIAL:
            names = [*(names or [chosen or self.default]), self.default, *self.fallbacks]
        return list(dict.fromkeys(map(self.id_of, names)))

    def is_off(self, role: Role) -> bool:
        return self.stages.get(role) == []

    def named(self) -> list[str]:
        """The id of every model that is named anywhere."""
        names = [self.default, *self.fallbacks, *self.presets, *chain(*self.stages.values())]
        return list(dict.fromkeys(self.id_of(name) for name in names))

    def stages_of(self, model_id: str) -> list[Role]:
        return [r for r in ALLOWANCES if model_id in map(self.id_of, self.stages.get(r, ()))]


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


def shipped_presets() -> Presets:
    return Presets.model_validate(read_toml(SHIPPED))


def named_models(settings: Settings) -> dict[str, str]:
    """What can be chosen from chat: every preset, and the model that the operator set."""
    presets = load_presets(settings)
    shipped = {} if settings.bedrock_model_id else shipped_presets().presets
    return {presets.default: presets.default, **shipped, **presets.presets}


def load_presets(settings: Settings) -> Presets:
    # The shipped ids mean nothing to another server, which may have a "qwen" of its own.
    merged = read_toml(SHIPPED) if uses_openrouter(settings) else {}
    path = settings.llm_presets or settings.sportello_home / "models.toml"
    if settings.llm_presets or path.exists():
        for key, value in read_toml(path).items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_tables else value
    # A host's file may name this stage, whose work is the router's.
    if isinstance(merged.get("stages"), dict):
        merged["stages"].pop("meaning", None)
    if default := settings.bedrock_model_id or settings.llm_model:
        merged["default"] = default
    try:
        presets = Presets.model_validate(merged)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"][:2]))
        raise SetupError(f"Wrong setting: {key} in {path}: {fault['msg']}.") from None

    if uses_openrouter(settings):
        for name in (presets.default, *presets.fallbacks, *chain(*presets.stages.values())):
            if "/" not in presets.id_of(name):
                source = "LLM_MODEL" if name == settings.llm_model else path
                raise SetupError(
                    f"Wrong setting: {source} names {name!r}, which is neither a preset "
                    f"({', '.join(presets.presets)}) nor an OpenRouter id such as z-ai/glm-5.4."
                )
    return presets

"""Every setting, read once at start from the environment and `.env`."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from shared.env_file import ENV_FILE_VARIABLE as ENV_FILE_VARIABLE
from shared.env_file import env_file_path, read_env_file
from shared.errors import SetupError
from shared.given_settings import misspellings, place_of, read_given
from shared.pages.model import Editing


def _url(*schemes: str) -> AfterValidator:
    def check(value: str) -> str:
        try:
            parts = urlsplit(value)
            # PostgreSQL lists several hosts and ports in one URL, and checks them itself.
            _ = "," in parts.netloc or parts.port
        except ValueError:
            raise ValueError("is not a valid URL: check its host and port") from None
        if parts.scheme not in schemes or "://" not in value:
            raise ValueError(f"must start with {' or '.join(f'{s}://' for s in schemes[:2])}")
        if schemes[0] in ("https", "wss") and not parts.hostname:
            raise ValueError("has no host name")
        return value.rstrip("/")

    return AfterValidator(check)


def _ids(value: object) -> object:
    if not isinstance(value, str):
        return value
    words = [word for word in re.split(r"[,;\s]+", value) if word]
    if not words or not all(re.fullmatch(r"[0-9]{1,20}", word) for word in words):
        raise ValueError("must be Discord ids, in digits only, separated by commas")
    return words


def _header_safe(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("has a space or a non-ASCII character in it; paste it again")
    return secret


WebUrl = Annotated[str, _url("https", "http")]
Ids = Annotated[frozenset[int], NoDecode, BeforeValidator(_ids)]
Port = Annotated[int, Field(ge=1, le=65535)]
Token = Annotated[SecretStr, AfterValidator(_header_safe)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Dollars = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Settings(BaseSettings):
    """`docs/settings.md` describes each field, under its name in capitals."""

    model_config = SettingsConfigDict(frozen=True, extra="ignore", env_ignore_empty=True)

    discord_token: Token | None = None
    discord_client_id: int | None = None
    guild_ids: Ids = frozenset()
    channel_id: Ids = frozenset()
    follow_mentions: bool = False
    direct_messages: bool = False
    chat_role_ids: Ids = frozenset()
    build_role_ids: Ids = frozenset()
    admin_role_ids: Ids = frozenset()
    admin_channel_id: Ids = frozenset()
    page_editing: Literal[Editing.SUGGEST, Editing.OPEN] = Editing.SUGGEST
    page_looks: Literal["all", "noir"] = "all"
    requests_per_minute: Annotated[int, Field(ge=1)] = 6
    discord_ping_after: Seconds = 20
    discord_api_url: WebUrl | None = None
    discord_gateway_url: Annotated[str, _url("wss", "ws")] | None = None

    openrouter_api_key: Token | None = None
    openrouter_api_url: WebUrl = "https://openrouter.ai/api/v1"
    llm_base_url: WebUrl | None = None
    llm_model: str | None = None
    llm_api_key: Token | None = None
    bedrock_model_id: str | None = None
    aws_region: Annotated[str, Field(pattern=r"^[a-z0-9-]+$")] | None = None
    aws_access_key_id: Token | None = None
    aws_secret_access_key: Token | None = None
    aws_session_token: Token | None = None
    aws_bearer_token_bedrock: Token | None = None
    llm_timeout: Annotated[Seconds, Field(gt=0)] | None = None
    llm_presets: Path | None = None
    llm_context_tokens: Annotated[int, Field(ge=3_000)] | None = None
    agent_max_rounds: Annotated[int, Field(ge=1, le=100)] = 6
    agent_concurrency: Annotated[int, Field(ge=1, le=2_000)] = 256
    job_max_cost: Dollars = 2
    research_max_cost: Dollars = 3
    person_daily_max_cost: Dollars = 3
    daily_max_cost: Dollars = 10
    tokens_per_dollar: Annotated[int, Field(ge=1)] = 500_000
    review_changes: bool = False
    debug_cost: bool = False

    github_token: Token | None = None
    github_repo_owner: Annotated[str, Field(pattern=r"^[\w.-]+$")] | None = None
    github_repo_name: Annotated[str, Field(pattern=r"^[\w.-]+$")] | None = None
    github_repo_url: str | None = Field(None, repr=False)
    github_api_url: WebUrl = "https://api.github.com"
    site_remote: str | None = Field(None, repr=False)
    site_branch: str | None = None
    site_url: WebUrl | None = None
    preview_url: WebUrl | None = None
    tunnel: Literal["cloudflare"] | None = None

    database_url: Annotated[str, _url("postgresql", "postgres", "postgresql+psycopg")] | None = (
        Field(None, repr=False)
    )
    redis_url: Annotated[str, _url("redis", "rediss", "unix")] | None = Field(None, repr=False)

    gui_host: str = "127.0.0.1"
    link_host: Annotated[str, Field(pattern=r"^[\w.:\[\]-]+$")] | None = None
    gui_port: Port = 3001
    site_port: Port = 3002
    gui_token: Token | None = None
    no_gui: bool = False
    api_requests_per_minute: Annotated[int, Field(ge=1)] = 6_000
    max_queued_jobs: Annotated[int, Field(ge=1)] = 2_000

    sportello_home: Path = Field(default_factory=lambda: platformdirs.user_data_path("sportello"))
    sportello_offline: bool = False
    chromium_path: Path | None = None
    # At least a day, which is how far back the cool-down looks.
    keep_events_days: Annotated[float, Field(ge=1, le=36_500)] = 30
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: dict[str, object]) -> dict[str, object]:
        stripped = {k: v.strip() if isinstance(v, str) else v for k, v in values.items()}
        return {name: value for name, value in stripped.items() if value != ""}

    @field_validator("log_level", "tunnel", mode="before")
    @classmethod
    def _any_case(cls, value: str | None) -> str | None:
        return value and value.lower()

    @field_validator("sportello_home", "llm_presets", "chromium_path")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path.expanduser().absolute() if path else None

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.llm_base_url and not self.llm_model:
            raise ValueError("LLM_BASE_URL is set, so LLM_MODEL must name the model to use")
        if (self.llm_model or self.llm_api_key) and not self.has_model:
            name = "LLM_MODEL" if self.llm_model else "LLM_API_KEY"
            raise ValueError(f"{name} is set, but neither LLM_BASE_URL nor OPENROUTER_API_KEY is")
        if self.bedrock_model_id:
            self._check_bedrock()
        if bool(self.github_repo_owner) != bool(self.github_repo_name):
            raise ValueError("GITHUB_REPO_OWNER and GITHUB_REPO_NAME must be set together")
        if self.tunnel and self.preview_url:
            raise ValueError("TUNNEL and PREVIEW_URL both give the public address; set only one")
        if self.gui_port == self.site_port:
            raise ValueError("GUI_PORT and SITE_PORT must differ, to keep pages away from the API")
        return self

    def _check_bedrock(self) -> None:
        if self.llm_base_url or self.llm_model:
            name = "LLM_BASE_URL" if self.llm_base_url else "LLM_MODEL"
            raise ValueError(f"BEDROCK_MODEL_ID and {name} both choose the model; set only one")
        if not self.aws_region:
            raise ValueError("BEDROCK_MODEL_ID is set, so AWS_REGION must name its region")
        if bool(self.aws_access_key_id) != bool(self.aws_secret_access_key):
            raise ValueError(
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together, or neither"
            )

    @property
    def has_model(self) -> bool:
        return bool(self.llm_base_url or self.openrouter_api_key or self.bedrock_model_id)

    @property
    def gui_address(self) -> str:
        """Where a program on this machine reaches it."""
        return _address(self.gui_host, self.gui_port)

    @property
    def site_address(self) -> str:
        """Where a program on this machine reaches it."""
        return _address(self.gui_host, self.site_port)

    @property
    def gui_link(self) -> str:
        return _address(self.link_host or self.gui_host, self.gui_port)

    @property
    def local_site_address(self) -> str:
        return _address(self.link_host or self.gui_host, self.site_port)


def _address(host: str, port: int) -> str:
    host = "localhost" if (host := host.strip("[]")) in ("127.0.0.1", "0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def misspelt_settings() -> list[str]:
    """A sentence for each name in `.env` that is nearly a setting's."""
    written = read_env_file(env_file_path())
    return [sentence for _, sentence in misspellings(written, Settings.model_fields)]


def given_settings() -> dict[str, str]:
    """The settings that the operator gave a value. The environment wins over `.env`."""
    return {name: given.value for name, given in read_given(Settings.model_fields).items()}


def with_env_lines(message: str) -> str:
    """An error for the operator, and the line of `.env` that each setting in it came from."""
    try:
        given = read_given(Settings.model_fields)
    except SetupError:
        return message
    named = (given[word] for word in dict.fromkeys(re.findall(r"\w+", message)) if word in given)
    places = "".join(place_of(each) for each in named)
    if not places or message.endswith(places):
        return message
    return f"{message.removesuffix('.')}.{places}"


def load_settings() -> Settings:
    # A blank for the rest, or pydantic would read the environment again for itself.
    blanks = dict.fromkeys(Settings.model_fields, "")
    try:
        return Settings(**blanks | {name.lower(): text for name, text in given_settings().items()})  # type: ignore[arg-type]
    except ValidationError as error:
        # Only the first fault, and never the value, which may be a secret.
        fault = error.errors()[0]
        problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
        name = f"{str(fault['loc'][0]).upper()} " if fault["loc"] else ""
        message = f"Wrong setting: {name}{problem.replace('String should', 'must')}."
        raise SetupError(with_env_lines(message)) from None

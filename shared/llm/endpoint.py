"""Which OpenAI-style server the settings name, and which key it gets."""

from typing import NamedTuple

from shared.presets import uses_openrouter
from shared.settings import Settings


class Endpoint(NamedTuple):
    url: str
    # The setting that the key comes from.
    key_name: str
    key: str | None


def endpoint_of(settings: Settings) -> Endpoint:
    """OpenRouter's key goes to OpenRouter alone."""
    name, key = "LLM_API_KEY", settings.llm_api_key
    if uses_openrouter(settings) and not (key and settings.llm_base_url):
        name, key = "OPENROUTER_API_KEY", settings.openrouter_api_key
    url = settings.llm_base_url or settings.openrouter_api_url
    return Endpoint(url, name, key.get_secret_value() if key else None)

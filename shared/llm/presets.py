"""The presets, for those who call models. They are defined where the gateway may import them."""

from shared.models import Presets, Role, load_presets, named_models, uses_openrouter

__all__ = ["Presets", "Role", "load_presets", "named_models", "uses_openrouter"]

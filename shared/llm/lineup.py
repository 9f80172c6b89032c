"""The models that a stage tries, in order: the presets, corrected by the provider's catalogue."""

import re
import statistics
from collections.abc import Iterable

from shared.llm.catalogue import Listing, ModelInfo
from shared.modes import Intent
from shared.presets import SEEING, SPECIAL, Presets, Role

# The most that a model may cost, in dollars a completion token, if no host has named it.
MAX_PRICE = 10e-6
MAX_PRICE_WHEN_CHEAP = 2e-6
CHEAP: frozenset[Role] = SEEING | {"router"}
MIN_CONTEXT_TOKENS = 100_000
SEARCHING: frozenset[Role] = frozenset({Intent.SEARCH, Intent.RESEARCH})
_UNSTABLE = re.compile(r"-(preview|exp)\b")


def searches_by_itself(model_id: str) -> bool:
    return model_id.startswith("perplexity/") or model_id.endswith(":online")


class Lineup:
    def __init__(self, presets: Presets, listing: Listing, *, openrouter: bool) -> None:
        self._presets = presets
        self._listing = listing
        self._openrouter = openrouter

    def models_for(self, role: Role, chosen: str | None = None) -> list[ModelInfo]:
        """Empty if the stage is switched off, or no model can do its work."""
        wanted = self._presets.models_for(role, chosen)
        if role in SPECIAL and not self._presets.is_off(role):
            # An ordinary model would make up what it cannot look up or see.
            ordinary = self._current(self._presets.models_for(Intent.EDIT, chosen), Intent.EDIT)
            if role in SEEING:
                # A model that is named for the review can describe a picture too.
                wanted += self._presets.models_for("review")
                wanted += [model.id for model in ordinary if model.sees]
            elif role in SEARCHING and self._openrouter:
                wanted += [model.id for model in ordinary]
        return self._current(wanted, role)

    def sees(self, model: ModelInfo) -> bool:
        """Where the catalogue does not say, naming a model for a stage with pictures does."""
        named = SEEING.intersection(self._presets.stages_of(model.id))
        return bool(named) if model.sees is None else model.sees

    def is_retired(self, model_id: str) -> bool:
        """Another server may answer to names that it does not list, and so may a saved preset."""
        listed = model_id in self._listing or "@preset/" in model_id
        return self._openrouter and bool(self._listing) and not listed

    def retired(self, chosen: Iterable[str] = ()) -> dict[str, str | None]:
        """Each retired model that a preset, a stage or a server names, and what answers instead."""
        found: dict[str, str | None] = {}
        for model_id in filter(self.is_retired, (*self._presets.named(), *chosen)):
            roles = self._presets.stages_of(model_id)
            instead = self.models_for(
                roles[0] if roles else Intent.EDIT, None if roles else model_id
            )
            successor = self._successor(model_id, roles[0] if roles else Intent.EDIT)
            found[model_id] = successor or (instead[0].id if instead else None)
        return found

    def _current(self, wanted: list[str], role: Role) -> list[ModelInfo]:
        ids = [self._successor(id_, role) if self.is_retired(id_) else id_ for id_ in wanted]
        models = [self._listing.describe(id_) for id_ in dict.fromkeys(ids) if id_]
        able = [model for model in models if self._can(model, role)]
        if able or not any(map(self.is_retired, wanted)):
            return able
        return self._newest_able(role)

    def _successor(self, model_id: str, role: Role) -> str | None:
        """The newest model of its family, or else its vendor's preset."""
        family = [
            model
            for model in self._listing.models
            if _family(model.id) == _family(model_id) and self._can(model, role)
            if role in SPECIAL or model.calls_tools is not False
            if role not in CHEAP or _completion_price(model) <= MAX_PRICE_WHEN_CHEAP
        ]
        if family:
            usual = statistics.median_low(map(_completion_price, family))
            fair = [m for m in family if _completion_price(m) <= max(MAX_PRICE, 2 * usual)]
            return max(fair, key=lambda m: (not _UNSTABLE.search(m.id), m.created)).id
        if role in CHEAP or role in SPECIAL:
            return None
        for preset in self._presets.presets.values():
            if _vendor(preset) == _vendor(model_id) and not self.is_retired(preset):
                return preset
        return None

    def _can(self, model: ModelInfo, role: Role) -> bool:
        if not self._openrouter:
            return True
        if role in SEARCHING:
            return searches_by_itself(model.id) or model.calls_tools is not False
        if role == "illustration":
            return model.draws is not False
        return role not in SEEING or model.sees is not False

    def _newest_able(self, role: Role) -> list[ModelInfo]:
        """The last resort, when every configured model is retired and has no successor."""

        def suits(model: ModelInfo) -> bool:
            price = model.price()
            # A free variant is rate-limited, and may train on what it is sent.
            if price is None or price.completion == 0 or ":" in model.id or model.expires:
                return False
            if role == "illustration":
                return bool(model.draws)
            return (
                bool(model.calls_tools and (model.sees or role not in SEEING))
                and (model.context_tokens or 0) >= MIN_CONTEXT_TOKENS
                and price.completion <= (MAX_PRICE_WHEN_CHEAP if role in CHEAP else MAX_PRICE)
            )

        known = {_vendor(model_id) for model_id in self._presets.named()}
        suitable = filter(suits, self._listing.models)
        return sorted(suitable, key=lambda m: (_vendor(m.id) not in known, -m.created))[:3]


def _completion_price(model: ModelInfo) -> float:
    return price.completion if (price := model.price()) else 0


def _family(model_id: str) -> str:
    """Without version numbers and dates: `z-ai/glm-4.6` and `z-ai/glm-5.4` are one family."""
    name = re.sub(r":(nitro|floor|exacto)$", "", model_id.removeprefix("~"))
    return re.sub(r"-?\b[a-z]?\d[\d.]*\b|(?<=[a-z])\d[\d.]*\b|-(latest|preview|exp)\b", "", name)


def _vendor(model_id: str) -> str:
    return model_id.removeprefix("~").partition("/")[0]

"""The doctor's checks of the model's key and the presets. No model is called, so they are free."""

import re
from collections.abc import Iterator
from typing import Any

import httpx

from shared.errors import first_line
from shared.llm.endpoint import endpoint_of
from shared.presets import Presets, check_provider, load_presets, uses_openrouter
from shared.settings import Settings
from sportello.doctor.results import NETWORK_SECONDS, Result, Verdict

KEYS_PAGE = "https://openrouter.ai/keys"
REFUSED = (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
NO_SUCH_ROUTE = (httpx.codes.NOT_FOUND, httpx.codes.METHOD_NOT_ALLOWED, httpx.codes.NOT_IMPLEMENTED)
# Endings that a server accepts or adds without their making another model.
ALIAS = re.compile(r":(nitro|floor|online|exacto|latest)$")


def check_model(settings: Settings) -> Iterator[Result]:
    if not settings.has_model:
        advice = f"Set OPENROUTER_API_KEY (from {KEYS_PAGE}), or LLM_BASE_URL and LLM_MODEL."
        yield Result(Verdict.OFF, "Model", "no key, so stock pages only", advice)
        return
    if settings.bedrock_model_id:
        yield _bedrock(settings)
        return
    presets, openrouter = load_presets(settings), uses_openrouter(settings)
    address, key_name, key = endpoint_of(settings)
    headers = {"Authorization": f"Bearer {key}"} if key else {}

    with httpx.Client(base_url=address, headers=headers, timeout=NETWORK_SECONDS) as api:
        try:
            # OpenRouter lists its models for anyone, so the list proves nothing about the key.
            if openrouter:
                yield _openrouter_key(api.get("key"), key_name)
                yield from _presets(settings, presets, _listed(api.get("models")))
            else:
                yield from _own_server(settings, presets, api.get("models"))
        except httpx.HTTPError as error:
            found = f"no good answer from {api.base_url.host}: {first_line(error)}"
            advice = "Start the model's server, or correct LLM_BASE_URL."
            yield Result(
                Verdict.FAIL, "Model", found, "Check the network." if openrouter else advice
            )


def _bedrock(settings: Settings) -> Result:
    check_provider(settings)
    from shared.llm.bedrock import has_credentials

    if not has_credentials(settings):
        advice = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or log in to an AWS profile."
        return Result(Verdict.FAIL, "Model", "no AWS credentials were found for Bedrock", advice)
    found = "AWS credentials were found; only a request shows whether Bedrock accepts them"
    return Result(Verdict.OK, "Model", found)


def _openrouter_key(response: httpx.Response, name: str) -> Result:
    if response.status_code in REFUSED:
        advice = f"Make a key at {KEYS_PAGE} and put it in {name}."
        return Result(Verdict.FAIL, "Model", f"OpenRouter refused {name}", advice)
    key = response.raise_for_status().json()["data"]
    left = key.get("limit_remaining")
    if left is not None and left <= 0:
        advice = f"Raise the key's limit at {KEYS_PAGE}."
        return Result(Verdict.FAIL, "Model", f"{name} has reached its spending limit", advice)
    if key.get("is_free_tier"):
        found = "OpenRouter accepts the key, but the account has never bought credit"
        return Result(Verdict.WARN, "Model", found, "Add some at https://openrouter.ai/credits.")
    limit = "it has no limit" if left is None else f"${left:.2f} of its limit is left"
    return Result(Verdict.OK, "Model", f"OpenRouter accepts the key; {limit}")


def _own_server(settings: Settings, presets: Presets, response: httpx.Response) -> Iterator[Result]:
    if response.status_code in REFUSED:
        found = "the server at LLM_BASE_URL refused the key"
        yield Result(Verdict.FAIL, "Model", found, "Put a key that it accepts in LLM_API_KEY.")
    elif response.status_code in NO_SUCH_ROUTE:
        found = "the server at LLM_BASE_URL lists no models, so nothing more was checked"
        yield Result(Verdict.WARN, "Model", found, "Check that LLM_BASE_URL ends in /v1.")
    else:
        listed = _listed(response)
        yield Result(Verdict.OK, "Model", "the server at LLM_BASE_URL answers")
        yield from _presets(settings, presets, listed)


def _listed(response: httpx.Response) -> dict[str, dict[str, Any]]:
    models = response.raise_for_status().json()["data"] or []
    return {ALIAS.sub("", model["id"]): model for model in models}


def _presets(
    settings: Settings, presets: Presets, listed: dict[str, dict[str, Any]]
) -> Iterator[Result]:
    places = _places(settings, presets)
    healthy = 0
    for model_id, where in places.items():
        model = listed.get(ALIAS.sub("", model_id))
        advice = f"Name another model for {' and '.join(where)}."
        if model is None and uses_openrouter(settings):
            yield Result(Verdict.FAIL, "Presets", f"OpenRouter does not list {model_id}", advice)
        elif model is None:
            # A server with one model, such as llama.cpp, may answer to any name.
            verdict = Verdict.WARN if len(listed) == 1 else Verdict.FAIL
            found = f"the server lists {', '.join(list(listed)[:10]) or 'nothing'}, not {model_id}"
            yield Result(verdict, "Presets", found, advice)
        elif ends := model.get("expiration_date"):
            yield Result(Verdict.WARN, "Presets", f"{model_id} is withdrawn on {ends}", advice)
        else:
            healthy += 1
    if healthy:
        yield Result(Verdict.OK, "Presets", f"{healthy} of {len(places)} models are in order")


def _places(settings: Settings, presets: Presets) -> dict[str, list[str]]:
    """Each model's id, and where the operator would change it."""
    file = settings.llm_presets or settings.sportello_home / "models.toml"
    direct = [("LLM_MODEL" if settings.llm_model else f"default in {file}", presets.default)]
    direct += [(f"fallbacks in {file}", name) for name in presets.fallbacks]
    direct += [(f"stages.{role} in {file}", name) for role, name in presets.stages.items()]
    places: dict[str, list[str]] = {}
    for name, model_id in presets.presets.items():
        places.setdefault(model_id, []).append(f"presets.{name} in {file}")
    for where, name in direct:
        if name and name not in presets.presets:
            places.setdefault(name, []).append(where)
    return places

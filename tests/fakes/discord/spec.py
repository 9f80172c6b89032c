"""Validation against Discord's OpenAPI description, where a copy sits beside the repository."""

import json
from functools import cache
from pathlib import Path

SPEC_PATH = Path(__file__).resolve().parents[3].parent / "shared/specs/discord-openapi.json"


def request_errors(schema, body):
    return _errors(schema, body, numeric_ids=True)


def response_errors(schema, body):
    return _errors(schema, body, numeric_ids=False)


def _errors(schema, body, numeric_ids):
    if not SPEC_PATH.exists():
        return []
    errors = _validator(schema, numeric_ids).iter_errors(body)
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]


@cache
def _validator(schema, numeric_ids):
    from jsonschema import Draft202012Validator

    schemas = dict(_schemas())
    if numeric_ids:
        # The description says ids are strings, but discord.py sends numbers and Discord takes them.
        schemas["SnowflakeType"] = {**schemas["SnowflakeType"], "type": ["string", "integer"]}
    return Draft202012Validator(
        {"$ref": f"#/components/schemas/{schema}", "components": {"schemas": schemas}}
    )


@cache
def _schemas():
    return json.loads(SPEC_PATH.read_bytes())["components"]["schemas"]

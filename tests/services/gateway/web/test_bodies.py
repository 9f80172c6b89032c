import json

import pytest

from services.gateway.web.bodies import MAX_ASK_BYTES
from tests.support.dashboard import submit

JSON = {"Content-Type": "application/json"}
DOORS = ["/api/jobs", "/ask/ask-0123456789abcdef"]


def nested(levels):
    """A good request, with one more field that makes it so many levels deep."""
    deep = "[" * (levels - 1) + "]" * (levels - 1)
    return f'{{"text": "hey", "key": "{"a" * 16}", "more": {deep}}}'.encode()


async def in_chunks(*chunks):
    for chunk in chunks:
        yield chunk


@pytest.mark.parametrize(("door", "most"), [(DOORS[0], 1_000_000), (DOORS[1], MAX_ASK_BYTES)])
async def test_a_large_body_is_refused_whether_or_not_it_declares_its_length(api, door, most):
    async def endless():
        while True:
            yield b" " * 100_000

    for content in (b" " * (most + 1), endless()):
        refused = await api.post(door, content=content, headers=JSON)
        assert refused.status_code == 413 and f"{most:,} bytes" in refused.json()["detail"]
    body = nested(2)
    taken = await api.post(door, content=in_chunks(body[:9], body[9:]), headers=JSON)
    assert taken.status_code == 202


@pytest.mark.parametrize("door", DOORS)
async def test_json_may_be_nested_64_levels_deep(api, door):
    for levels in (65, 100_000):
        refused = await api.post(door, content=nested(levels), headers=JSON)
        assert refused.status_code == 400 and "64 levels" in refused.json()["detail"]
    assert (await api.post(door, content=nested(64), headers=JSON)).status_code == 202


@pytest.mark.parametrize("door", DOORS)
async def test_a_request_may_be_20_000_characters_however_they_are_written(api, door):
    for length, status in ((20_001, 422), (20_000, 202)):
        body = json.dumps({"text": "🌊" * length, "key": "a" * 16})
        answer = await api.post(door, content=body, headers=JSON)
        assert answer.status_code == status
        assert status == 202 or "20000" in answer.text.replace(",", "")


async def test_brackets_in_a_request_s_words_are_no_nesting(api):
    assert (await submit(api, text="[" * 1_000)).status_code == 202

import json

import pytest

from tests.support.dashboard import submit


async def test_a_job_is_accepted_once_per_key(api):
    first, second = await submit(api, key="k", intent="chat"), await submit(api, key="k")
    assert (first.status_code, second.status_code) == (202, 202)
    assert first.json() == second.json()
    expected = {"state": "queued", "stage": "agent", "intent": "chat", "reply": None, "url": None}
    assert (
        first.json().items() >= (expected | {"commit": None, "files": [], "findings": []}).items()
    )


@pytest.mark.parametrize(
    "body",
    [
        "{}",
        "not json",
        '{"text": "  "}',
        '{"text": 3}',
        '{"text": "a\\u0000"}',
        '{"text": "\\ud800"}',
        '{"text": "a", "intent": "dance"}',
        json.dumps({"text": "a" * 20_001}),
    ],
    ids=lambda body: body[:20],
)
async def test_bad_input_is_refused_with_its_cause(api, body):
    response = await api.post(
        "/api/jobs", content=body, headers={"Content-Type": "application/json"}
    )
    assert response.status_code == 422 and response.json()["detail"][0]["msg"]


@pytest.mark.parametrize("job_id", ["nonsense", "00000000-0000-0000-0000-000000000000"])
async def test_an_unknown_job_is_not_found(api, job_id):
    assert (await api.get(f"/api/jobs/{job_id}")).status_code == 404
    assert (await api.get(f"/api/jobs/{job_id}/events")).status_code == 404
    assert (await api.post(f"/api/jobs/{job_id}/cancel")).status_code == 404


async def test_steering_a_job_in_the_wrong_state_is_a_conflict(api, workshop, model):
    model.will("chat", "Hey.")
    job = workshop.ask("hey")
    for action in ("cancel", "retry", "confirm"):
        assert (await api.post(f"/api/jobs/{job.id}/{action}")).status_code == 409
    usage = (await api.get(f"/api/jobs/{job.id}")).json()["usage"]
    assert usage == {"calls": 1, "prompt_tokens": 100, "completion_tokens": 20, "cost": 0.001}


async def test_a_stream_resumes_after_the_last_event_seen(api, workshop, model):
    model.will("chat", "One\n\ndata: two\u2028three")
    job = workshop.ask("hey")
    url = f"/api/jobs/{job.id}/events"
    frames = (await api.get(url)).text.split("\n\n")[:-1]
    assert [frame.split("\n")[0] for frame in frames] == [f"id: {n}" for n in range(1, 7)]
    assert json.loads(frames[-1].splitlines()[1][6:])["message"] == job.reply
    resumed = await api.get(url, headers={"Last-Event-ID": "4"})
    assert resumed.text.split("\n\n")[:-1] == frames[4:]

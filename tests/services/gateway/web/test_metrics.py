from datetime import timedelta

from prometheus_client.parser import text_string_to_metric_families

from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.pruning import prune
from shared.jobs.tallies import count_events, tally_and_delete
from shared.services import Service
from tests.support.dashboard import api_of
from tests.support.play_data import play_on
from tests.support.records import age, ended

ODD_MODEL = 'a"b\\c\nd'


async def scrape(jobs, **headers):
    return await api_of(jobs, gui_token="secret").get("/metrics", headers=headers)


async def samples(jobs):
    text = (await scrape(jobs, Authorization="Bearer secret")).text
    return {
        (sample.name.removeprefix("sportello_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


async def test_metrics_need_the_token(jobs):
    assert (await scrape(jobs)).status_code == 401


async def test_no_counter_falls_when_events_are_pruned_or_a_job_is_retried(jobs):
    happenings = [
        (Kind.ERROR, {"failure": "timeout"}),
        (Kind.HALLUCINATION, {}),
        (Kind.TOOL_CALL, {"ok": True, "healed": ["a closing brace"]}),
    ]
    job = ended(jobs, "hey", *happenings, result=Result.FAILED, calls=[(ODD_MODEL, 0.25)])
    counters = {
        ("jobs_accepted_total",): 1,
        ("jobs_stopped_total", "failed"): 1,
        ("errors_total", "timeout"): 1,
        ("hallucinations_total",): 1,
        ("tool_calls_total", "healed"): 1,
        ("model_cost_dollars_total", ODD_MODEL): 0.25,
        ("model_prompt_tokens_total", ODD_MODEL): 100,
    }
    assert (await samples(jobs)).items() >= counters.items()
    age(jobs, 2)
    prune(jobs.engine, timedelta(days=1))
    jobs.retry(job.id)
    jobs.bus.mark_alive(Service.DEBUG)
    gauges = {
        ("jobs_queued", "router"): 1,
        ("workers", "debug_worker"): 1,
        ("workers", "router"): 0,
    }
    assert (await samples(jobs)).items() >= (counters | gauges).items()


async def test_sockets_and_live_games_are_counted(jobs, arcade, workshop):
    workshop.publisher.sync()
    play_on(jobs, "src/snake.html")
    jobs.bus.report_sockets(3)
    jobs.bus.mark_alive(Service.PLAY)
    gauges = {("play_servers",): 1, ("play_sockets",): 3, ("play_games",): 1}
    assert (await samples(jobs)).items() >= gauges.items()


def test_a_failed_job_and_a_failed_pages_build_count_as_errors_also_once_pruned(jobs):
    job = ended(jobs, result=Result.FAILED)
    with jobs.changing(job.id) as change:
        change.record(Kind.DEPLOYMENT, "Pages could not build it", status="failed")
    with jobs.engine.begin() as connection:
        for _ in range(2):
            counts = count_events(connection)
            assert counts[Kind.ERROR] == {"router_failed": 1, "pages_build_failed": 1}
            assert counts[Kind.STATE]["failed"] == 1
            tally_and_delete(connection, [job.id])

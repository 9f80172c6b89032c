import asyncio
from uuid import uuid4

import pytest

from services.gateway.news import News
from services.gateway.web.followers import Followers
from shared.jobs.change import NoSuchJob
from shared.jobs.events import Kind


async def numbers(followers, job_id, after=0):
    return [event.number async for batch in followers.follow(job_id, after) for event in batch]


async def test_each_of_a_crowd_gets_its_own_events_once_whoever_else_hangs_up(jobs):
    followers = Followers(jobs.engine, News(jobs.bus.url))
    short, long = jobs.submit("one"), jobs.submit("two")
    wanted = [(short.id, 0), (long.id, 0), (long.id, 2), (long.id, 0), (uuid4(), 0)]
    *staying, leaving, lost = [asyncio.create_task(numbers(followers, *w)) for w in wanted]
    with pytest.raises(NoSuchJob):
        await lost
    leaving.cancel()
    with jobs.changing(long.id) as change:
        change.record(Kind.NOTE, "first")
        change.record(Kind.NOTE, "second")
    jobs.cancel(short.id)
    jobs.cancel(long.id)
    assert await asyncio.gather(*staying) == [[1, 2], [1, 2, 3, 4], [3, 4]]

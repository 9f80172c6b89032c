from shared.jobs.notices import is_news
from tests.support.people import DENIS, SHASTA, by
from tests.support.records import ended


def test_a_notice_stays_with_the_first_job_of_each_person(jobs):
    first, second, other = (ended(jobs, work=by(who)) for who in (SHASTA, SHASTA, DENIS))
    told = [is_news(jobs, job, "play") for job in (first, second, other, first)]
    assert told == [True, False, True, True] and is_news(jobs, second, "no model")

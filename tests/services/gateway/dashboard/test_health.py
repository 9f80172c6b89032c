from selectolax.lexbor import LexborHTMLParser

from shared.access import Asker, Level
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Intent, Work
from shared.jobs.parts import Request
from tests.support.dashboard import MARKUP
from tests.support.records import age, ended, sql


def by(name):
    return Work(request=Request(asker=Asker(user_id=7, guild_id=1, level=Level.BUILD, name=name)))


def rows(web, table, **query):
    html = LexborHTMLParser(web.get("/health", params=query).text)
    assert not html.css("#injected")
    return [[cell.text() for cell in row.css("td")] for row in html.css(f"#{table} tbody tr")]


def test_jobs_and_cost_add_up_by_day_model_and_person(web, jobs):
    ended(jobs, work=by("Old name"), calls=[("glm", 1.5), ("glm", 0.5)])
    age(jobs, 10)
    timeout = (Kind.ERROR, {"failure": "timeout"})
    ended(jobs, "hey", timeout, timeout, result=Result.FAILED, calls=[(MARKUP, 1.0)])
    ended(jobs, "hey", (Kind.ERROR, {"stage": "tester"}), work=by(MARKUP), calls=[("glm", None)])

    assert rows(web, "by-model") == [["glm", "2", "$2.00"], [MARKUP, "1", "$1.00"]]
    assert rows(web, "by-person") == [[MARKUP, "2", "$2.00"], ["The operator", "1", "$1.00"]]
    assert rows(web, "errors") == [
        ["timeout", "2"],
        ["tester stopped", "1"],
        ["router failed", "1"],
    ]
    today, earlier = ["1", "1", "0", "0", "240", "$1.00"], ["1", "0", "0", "0", "240", "$2.00"]
    assert rows(web, "days") == [today, earlier]
    assert rows(web, "days", days=7) == [today]


def test_tokens_stand_in_where_no_price_is_reported(web, jobs):
    ended(jobs, calls=[("llama", None)])
    assert rows(web, "by-model") == [["llama", "1", "120"]]
    shown = web.get("/health").text
    assert "Tokens by day" in shown and "500,000 tokens as $1" in shown


def test_a_jobs_wait_is_counted_from_when_it_joined_the_queue(web, jobs):
    jobs.submit("hey", intent=Intent.CHAT)
    sql(jobs, "UPDATE jobs SET sent_at = now() - interval '2 hours', resent_at = now()")
    crew = LexborHTMLParser(web.get("/health").text).css(".crew li")
    agent = next(each for each in crew if each.css_first("h3").text() == "agent_worker")
    assert [figure.text() for figure in agent.css("dd")] == ["0", "1", "2 h 0 min"]

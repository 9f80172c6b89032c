"""Everything that the forgotten member says or is called begins with "zqx"."""

import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from services.debug_worker.protocol.generalizer import generalize
from services.debug_worker.protocol.store import Store
from services.gateway.admission import refusal_now
from services.gateway.moderation.announcing import write_notices
from shared import forgetting
from shared.access import Level, Mentioned
from shared.db import tables
from shared.forgetting import forget
from shared.jobs.attachments import Attachment
from shared.jobs.commit_proposals import Proposal, save_proposal
from shared.jobs.diffs import diff_of
from shared.jobs.erasing import BeingPublished
from shared.jobs.leases import claim
from shared.jobs.model import Stage, State
from shared.jobs.store import Conflict
from shared.moderation.cases import report
from shared.pages.history import history_of
from shared.pages.store import page_at, update_page
from shared.play.model import Space
from shared.play.tickets import save_for
from shared.settings import Settings
from shared.spending import usage_today
from sportello.backup.saving import back_up
from tests.fakes.model import Held, HttpError, Say
from tests.support.editing import call, does, replace
from tests.support.messages import said
from tests.support.owning import HIGHER, TIDES, make_tides, row
from tests.support.pages import BROKEN_COUNTER, COUNTER, REPAIR, script_a_build
from tests.support.people import BIGFOOT, DENIS, SHASTA, but, by
from tests.support.players import Player
from tests.support.research import a_report, give_web_models
from tests.support.searching import places_with
from tests.support.stories import GAME, ROOT, WHOLE, Writers, save
from tests.support.waiting import eventually

MEMBER, OTHER = but(SHASTA, name="Zqxname"), but(DENIS, name="Denis")
PASSAGE = "my aunt zqxaunt keeps bees on her roof"
PAGE = "src/wave-counter.html"


def rows_of(jobs, job):
    with jobs.engine.connect() as connection:
        return [
            connection.execute(select(table).where(column == job.id)).all()
            for table in tables.metadata.sorted_tables
            for column in table.c
            if column.name == "job_id" or column is tables.jobs.c.id
        ]


def do_everything(workshop, model, jobs):
    """As the member, with a model that repeats their words wherever they stay private."""

    def ask(text, conversation="own", **options):
        work = by(MEMBER, **options.pop("request", {}))
        return workshop.say(f"{text} zqxword", conversation=conversation, work=work, **options)

    for stage in ("chat", "search", "tutor", "read", "git", "config", "summary"):
        model.always(stage, "So, zqxword.")
    notes = Attachment("zqxfile.txt", "text", b"zqxnotes")
    for text in (
        "how is",
        "search",
        "teach ```zqxcode()```",
        "what is on",
        "git",
        "switch",
        "hm",
    ) * 2:
        ask(text, files=[notes])
    model.will("router", {"intent": "ignore"})
    ask("psst", overheard=True)

    script_a_build(model, features=["zqxfeature"])
    built = ask("make a counter", "build")
    model.will("research", a_report("# Bees\n\nThey hum [1]."))
    assert built.commit and ask("research", "report").commit
    model.will("edit", replace("Eat.", "zqxsuggested"), "Did zqxword.")
    assert ask("change snake.html", "suggestion").is_suggestion

    broken = BROKEN_COUNTER.replace("wavez", "zqxvariable")
    script_a_build(model, broken, slug="zqxslug", title="Zqxtitle")
    model.will("repair", f"Cause: zqxcause was misspelt.\n{REPAIR.replace('wavez', 'zqxvariable')}")
    for number in range(3):
        draft = ask("make a page, don't publish", f"draft {number}")
        diff_of(jobs.engine, draft)
    assert generalize(Store(jobs.engine), None)
    proposal = Proposal(asker=MEMBER, job_id=draft.id, revision="1", subject="zqxsubject", part=[])
    save_proposal(jobs.engine, 1, proposal)

    model.will("cowrite", save(ROOT | {"title": "Zqxstory"}), "So.")
    ask("cowrite", "story")
    model.will("router", {"intent": "cowrite", "proposal": "accept", "action": "export"})
    ask("yes, and export it", "story")
    model.will("game", call("save_game", **GAME | {"description": "zqxgame"}), "So.")
    assert ask("branch", "game").state is State.WAITING
    model.will("chat", HttpError(400, "zqxword is not allowed"))
    failed = ask("again", "failure")
    jobs.submit("queued zqxword", work=by(MEMBER))
    return built, failed


@pytest.mark.slow
def test_no_table_and_no_backup_holds_a_word_of_theirs(
    workshop, model, jobs, arcade, servers, tmp_path
):
    give_web_models(workshop, tmp_path)
    built, failed = do_everything(workshop, model, jobs)
    script_a_build(model, slug="anothers")
    model.always("chat", "Far out.")
    anothers = workshop.say("make a page", conversation="b", work=by(OTHER))
    apart = workshop.say("hello there", conversation="c", work=by(OTHER, context=["Jade: owls"]))
    with jobs.engine.begin() as connection:
        update_page(connection, page_at(connection, "src/anothers.html").id, editors=[1, 4])
    # They are named in a shared thread, quoted as a bystander, replied to, and undone by an admin.
    model.will("chat", "Zqxname asked about ZQXWORD.", f"She said {PASSAGE}.", "Nice.")
    model.will("router", {"intent": "chat", "leaves": True})
    workshop.say("leave the lesson", conversation="own", work=by(OTHER))
    sharing = workshop.say("what did I miss", conversation="own", work=by(OTHER))
    context = ["Jade: ask @[Zqxname]", f"Zqxname: {PASSAGE}"]
    around = workshop.say("what was that", conversation="d", work=by(OTHER, context=context))
    lent = Attachment("zqxlent.txt", "text", b"zqxlent", sender_id=MEMBER.user_id)
    reply = by(OTHER, replied_to="Zqxname: [attached zqxlent.txt]")
    workshop.say("and this", conversation="d", work=reply, files=[lent])
    mentions = [Mentioned(user_id=MEMBER.user_id, name=MEMBER.name)]
    model.will("git", call("give_page", path="src/anothers.html", to=1))
    gift = workshop.say("git: give it away", conversation="b", work=by(OTHER, mentions=mentions))
    assert gift.work.agent.gift
    # They have reported a page.
    with jobs.engine.connect() as connection:
        report(jobs, page_at(connection, "src/anothers.html").id, MEMBER, "zqxreason")
    write_notices(jobs)
    undo = workshop.run(jobs.undo(built.id, asker=BIGFOOT))
    assert undo.commit and "zqxword" in undo.reply
    assert {place.partition(".")[0] for place in places_with(jobs.engine, "zqx")} >= {
        *("jobs", "events", "model_calls", "attachments", "draft_files", "diffs", "summaries"),
        *("commit_proposals", "handouts", "story_parts", "slugs", "pages"),
        *("protocol_items", "protocol_log", "protocol_cases", "page_reports"),
        *("moderation_log", "notices"),
    }
    with jobs.engine.begin() as connection:
        space = Space(page_at(connection, "src/anothers.html").id, 10)
        player = Player(connection, space, "Zqxnickname", MEMBER.user_id)
        player.adds("dishes", dish="zqxdish", key="zqxkey").scores(3, unit="zqxunit")
        save_for(connection, player.person.id, {"diary": "zqxdiary"})
        Player(connection, space, "Denis", OTHER.user_id).sits()
        player.sits().moves("zqxmove").ends("Zqxnickname wins")
    untouched = rows_of(jobs, apart)

    forget(jobs.engine, MEMBER.user_id)

    assert places_with(jobs.engine, "zqx") == set()
    write_notices(jobs)
    settings = Settings(
        database_url=servers.urls["database_url"],
        site_remote=str(arcade.path),
        sportello_home=tmp_path,
    )
    back_up(settings, tmp_path / "after.zip")
    with zipfile.ZipFile(tmp_path / "after.zip") as backup:
        stored = b"".join(map(backup.read, backup.namelist()))
    assert b"what did I miss" in stored
    assert b"zqx" not in stored.lower() and b"zqxword".hex().encode() not in stored

    assert rows_of(jobs, apart) == untouched
    assert jobs.get(sharing.id).reply == "[…] asked about […]."
    assert jobs.get(around.id).work.request.context == ["Jade: ask @[[…]]"]
    with jobs.engine.connect() as connection:
        assert page_at(connection, "src/anothers.html").editors == (4,)
        assert page_at(connection, "src/search/bees.html").owner_id is None
    with pytest.raises(Conflict) as refused:
        jobs.retry(failed.id)
    assert said(str(refused.value), "forget.no_retry")
    # Undo works on other people's commits and on theirs, and their conversation goes on.
    assert workshop.run(jobs.undo(undo.id, asker=BIGFOOT)).commit and PAGE in arcade.files()
    for job, asker in ((built, BIGFOOT), (anothers, OTHER)):
        assert workshop.run(jobs.undo(job.id, asker=asker)).commit
    model.always("summary", "They talked.")
    assert workshop.say("and now?", conversation="own", work=by(OTHER)).reply == "Far out."
    assert places_with(jobs.engine, "zqx") == set()
    assert forget(jobs.engine, MEMBER.user_id).requests == 0


@pytest.mark.parametrize("asker", [MEMBER, OTHER], ids=["their own", "another's"])
def test_a_worker_in_a_model_call_writes_nothing_back(workshop, model, jobs, asker):
    model.always("chat", "Far out.")
    workshop.say(PASSAGE, work=by(MEMBER))
    model.will("chat", held := Held(f"I hear that {PASSAGE}."))
    job = workshop.say("go on", Stage.AGENT, work=by(asker, context=["Zqxname: zqxword"]))
    with ThreadPoolExecutor() as pool:
        working = pool.submit(workshop.runner.run, job.id)
        eventually(lambda: len(model.asked("chat")) == 2)
        forget(jobs.engine, MEMBER.user_id)
        held.release()
        working.result()
    ended = workshop.run(job)
    assert places_with(jobs.engine, "zqx") == set()
    assert ended.state is (State.CANCELLED if asker is MEMBER else State.DONE)


def test_a_repair_that_ends_afterwards_teaches_nothing(workshop, model, jobs, monkeypatch):
    script_a_build(model, BROKEN_COUNTER.replace("wavez", "zqxvariable"))
    model.will("repair", REPAIR.replace("wavez", "zqxvariable"))
    job = workshop.say("make a counter", Stage.REPAIR, work=by(MEMBER))
    check = workshop._checker.check

    def forget_meanwhile(files, page, *others, **options):
        if b"++waves" in files.read(page):
            forget(jobs.engine, MEMBER.user_id)
        return check(files, page, *others, **options)

    monkeypatch.setattr(workshop._checker, "check", forget_meanwhile)
    assert workshop.run(job).state is State.CANCELLED
    assert places_with(jobs.engine, "zqx") == set()


def test_a_push_is_waited_for(workshop, model, jobs, monkeypatch):
    script_a_build(model, COUNTER)
    job = workshop.say("make a counter zqxword", Stage.PUBLISHER, work=by(MEMBER))
    run = claim(jobs, job.id, [Stage.PUBLISHER])
    monkeypatch.setattr(forgetting, "PATIENCE_SECONDS", 0)
    with pytest.raises(BeingPublished):
        forget(jobs.engine, MEMBER.user_id)
    assert jobs.get(job.id) == run.job

    def publish(_):
        workshop.runner._attempt(run, workshop.runner._handlers[Stage.PUBLISHER])

    monkeypatch.setattr(forgetting, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(forgetting, "sleep", publish)
    forget(jobs.engine, MEMBER.user_id)
    assert jobs.get(job.id).commit and places_with(jobs.engine, "zqx") == set()


def test_it_refills_no_cap_and_ends_no_wait(workshop, model, jobs):
    def limits(**values):
        settings = workshop.settings.model_copy(update={"requests_per_minute": 99} | values)
        return refusal_now(jobs.engine, settings, MEMBER)

    model.will("chat", Say("Far out.", cost=0.5), *[HttpError(400)] * 3)
    for text in ("one", "two", "three"):
        workshop.say(text, work=by(MEMBER))
    # A refusal between failures does not end their streak.
    workshop.say("make a page", work=by(but(MEMBER, level=Level.CHAT)))
    workshop.say("four", work=by(MEMBER))
    spent = usage_today(jobs.engine, workshop.settings, MEMBER)
    forget(jobs.engine, MEMBER.user_id)
    assert usage_today(jobs.engine, workshop.settings, MEMBER) == spent
    assert said(limits(person_daily_max_cost=0.5), "admission.spent")
    assert said(limits(), "admission.cool_down")
    settings = workshop.settings.model_copy(update={"requests_per_minute": 5})
    assert said(refusal_now(jobs.engine, settings, MEMBER, free=True), "admission.rate_limit")


def test_a_story_written_together_stays_without_their_passages(workshop, model, jobs):
    writers, anothers = Writers(workshop, model), "the sea went out and stayed out"
    root = ROOT | {"logline": f"Zqxname says {PASSAGE}.", "summary": anothers}
    writers.begin("Tell me more.", work=by(OTHER))
    writers.say(anothers, "Go on.", means={}, work=by(OTHER))
    writers.say(f"{PASSAGE}, and {anothers}", save(root), "So.", means={}, work=by(MEMBER))
    accepts = {"proposal": "accept", "action": "export"}
    writers.say("yes", means=accepts, work=by(OTHER))
    writers.say(
        "call it zqxtitle", save(root | {"title": "zqxtitle"}), "So.", means={}, work=by(MEMBER)
    )

    forget(jobs.engine, MEMBER.user_id)

    assert places_with(jobs.engine, "zqx") == set()
    kept = next(iter(writers.stored().as_proposed.values()))
    assert (kept.title, kept.logline, kept.summary) == ("Low Tide", "[…] says […].", anothers)
    assert writers.say("go on", "Sure.", means={}, work=by(OTHER)).state is State.DONE
    forget(jobs.engine, OTHER.user_id)
    assert writers.stored().parts == {}


def test_pages_go_if_asked_but_not_a_story_written_together(workshop, model, jobs, remote):
    writers = Writers(workshop, model)
    script_a_build(model)
    workshop.say("make a counter", conversation="own", work=by(MEMBER))
    trust = {"trust": True}
    writers.say("cowrite, just do it", save(*WHOLE), "So.", means=trust, work=by(OTHER))
    assert writers.say("put it up", means={"action": "publish"}, work=by(MEMBER)).commit

    assert forget(jobs.engine, MEMBER.user_id, deleting_pages=jobs).pages == 2

    [deleting] = jobs.find(tables.jobs.c.state == State.QUEUED)
    assert workshop.run(deleting).commit
    assert PAGE not in remote.files() and "src/low-tide.html" in remote.files()


def test_a_bystander_who_never_asked_is_forgotten_too(workshop, model, jobs):
    model.always("chat", "Far out.")
    for name in ("Zqxname", ""):
        job = workshop.say("what was that", work=by(OTHER, context=["Zqxname: zqxword"]))
        forget(jobs.engine, MEMBER.user_id, name)
        assert places_with(jobs.engine, "zqx") == set() and jobs.get(job.id).reply == "Far out."


def test_a_name_from_a_pages_history_leaves_other_peoples_replies(workshop, model, jobs, arcade):
    make_tides(workshop, model, MEMBER)
    model.will("git", call("page_history", path=TIDES), "Zqxname made it.")
    model.will("chat", "Zqxname, like I said.")
    asked = [
        workshop.say(text, conversation="apart", intent=intent, work=by(OTHER))
        for text, intent in (("who made the newest thing?", "git"), ("who again?", "chat"))
    ]
    assert all("Zqxname" in job.reply for job in asked)
    forget(jobs.engine, MEMBER.user_id)
    assert places_with(jobs.engine, "zqx") == set()
    assert jobs.get(asked[0].id).reply.startswith("[…] made it.")


def test_a_forgotten_members_change_still_names_the_page_by_its_title(
    workshop, model, jobs, arcade
):
    make_tides(workshop, model, MEMBER)
    does(workshop, model, MEMBER, HIGHER, text="change tides.html")
    [before] = history_of(jobs, row(workshop).id, 1)
    forget(jobs.engine, MEMBER.user_id)
    [after] = history_of(jobs, row(workshop).id, 1)
    assert after.job.text != before.job.text and after.what == before.what


def test_a_players_row_goes_from_the_answers_that_read_it(workshop, model, jobs, arcade):
    workshop.publisher.sync()
    with jobs.engine.begin() as connection:
        space = Space(page_at(connection, "src/snake.html").id, OTHER.guild_id)
        player = Player(connection, space, "Zqxnickname", MEMBER.user_id)
        player.adds("dishes", dish={"name": ['a "zqxflan"']})
    model.will("router", {"intent": "read"})
    model.will("read", call("page_data", path="src/snake.html"), "Zqxnickname brings zqxflan.")
    answered = workshop.say("who brings dessert?", conversation="a", work=by(OTHER))
    model.will("chat", "Yes, zqxflan.")
    workshop.say("hm", conversation="a", work=by(OTHER))
    assert {"jobs.reply", "model_calls.prompt"} <= places_with(jobs.engine, "zqx")
    forget(jobs.engine, MEMBER.user_id)
    assert places_with(jobs.engine, "zqx") == set()
    assert "brings" in jobs.get(answered.id).reply

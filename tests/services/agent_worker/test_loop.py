import json

import pytest

from services.agent_worker.briefing import css_reference
from tests.fakes.model import HttpError, Say
from tests.support.editing import SNAKE, call, drafted, edit, replace, results
from tests.support.pages import page, script_a_build

MUNCH = SNAKE.replace("Eat.", "Munch.")
ARGUMENTS = '{"path": "src/snake.html", "old_string": "Eat.", "new_string": "Munch."}'
BLOCK = "<<<<<<< SEARCH\n<p>Eat.</p>\n=======\n<p>Munch.</p>\n>>>>>>> REPLACE"


def tokens(model):
    """Characters of messages and tool schemas, over four."""
    sent = (
        json.dumps(r.body["messages"]) + json.dumps(r.body.get("tools", "")) for r in model.requests
    )
    return sum(map(len, sent)) / 4


def test_a_greeting_takes_one_call_and_700_tokens(workshop, model):
    model.will("chat", "Hey, man.")
    assert workshop.say("heyyy doc!").reply == "Hey, man."
    assert len(model.requests) == 1 and tokens(model) <= 700


def test_a_one_line_edit_takes_two_calls_and_4000_tokens(workshop, model, arcade):
    small = SNAKE.replace("Grow.", "Grow." + "." * (500 - len(SNAKE)))
    # An adopted theme, with more classes and variables than the reference has room for.
    theme = "".join(f".class-{n} {{ --variable-{n}: 0 }}" for n in range(300))
    arcade.push({"src/snake.html": small, "page-theme.css": theme})
    model.will(
        "edit", replace("<h1>Snake</h1>", "<h1>Serpent Time</h1>"), "Changed the heading, man."
    )
    job = workshop.say("change the heading in snake.html to Serpent Time", until="tester")
    assert job.stage == "tester" and small in model.requests[0].text
    assert len(model.requests) == 2 and tokens(model) <= 4_000, tokens(model)


def test_the_css_reference_is_the_sites_own(workshop, model, arcade):
    css = "/* .gone */ :root { --sea: 1.5px; } .a-b:hover, p.c { background: url(x.png) }"
    css += "@media (x) { .d {} }"
    assert (
        css_reference(css) == "page-theme.css classes: .a-b .c .d\npage-theme.css variables: --sea"
    )
    arcade.push({"page-theme.css": css})
    edit(workshop, model, "NO CHANGE: no.")
    system = model.requests[0].body["messages"][0]["content"]
    assert system.startswith("You are Doc Sportello") and ".a-b .c .d" in system


def test_following_another_pages_design_shows_both(workshop, model, arcade):
    rewrite = call("write_file", path="snake.html", content=MUNCH)
    job = edit(
        workshop,
        model,
        rewrite,
        text="make snake.html follow the design of owl-dash.html",
        until="tester",
    )
    assert SNAKE in model.requests[0].text and "<h1>Owl Dash</h1>" in model.requests[0].text
    assert list(workshop.jobs.draft(job.id)) == ["src/snake.html"]


def test_the_loop_goes_on_after_the_first_write(workshop, model, arcade):
    job = edit(
        workshop, model, replace("Eat.", "Munch."), replace("Grow.", "Swell."), until="tester"
    )
    assert drafted(workshop, job) == MUNCH.replace("Grow.", "Swell.")


def test_an_empty_reply_loses_no_work_and_is_never_sent_on(workshop, model, arcade):
    model.will("edit", replace("Eat.", "Munch."))
    for stage in ("edit", "chat"):
        model.always(stage, "")
    assert drafted(workshop, workshop.say("change snake.html", "tester", intent="edit")) == MUNCH
    assert "empty answer" in workshop.say("hey").reply


def test_history_holds_healed_arguments_and_reasoning_and_no_control_tokens(
    workshop, model, arcade
):
    garbled = Say(calls=[("edit_file", '<｜tool▁call▁begin｜>{"path": "src/sna')])
    sloppy = Say(
        calls=[("edit_file", f"```json\n{ARGUMENTS[:-1]},}}\n```")], reasoning="Let me see."
    )
    job = edit(workshop, model, garbled, sloppy, until="tester")

    assert drafted(workshop, job) == MUNCH
    sent = [m for m in model.requests[-1].body["messages"] if m["role"] == "assistant"]
    assert [m["tool_calls"][0]["function"]["arguments"] for m in sent] == ["{}", ARGUMENTS]
    assert sent[1]["reasoning"] == "Let me see." and "▁" not in model.requests[-1].text
    assert workshop.events(job, "tool_call")[1].data["healed"]


def test_a_call_that_hit_the_token_limit_writes_nothing(workshop, model, arcade):
    cut = Say(calls=[("edit_file", ARGUMENTS)], finish_reason="length")
    job = edit(workshop, model, cut, "NO CHANGE: too long.")
    assert job.reply.startswith("Nothing changed") and "token limit" in model.requests[1].text


@pytest.mark.parametrize(
    "text",
    [
        f'<tool_call>\n{{"name": "edit_file", "arguments": {ARGUMENTS}}}\n</tool_call>',
        f"<|tool_call_begin|>functions.edit_file:0<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|>",
        f"Sure. edit_file({ARGUMENTS})",
        f"src/snake.html\n```html\n{BLOCK}\n```",
        f"Here you go:\n{BLOCK}",
        f"```html\n{MUNCH}```",
    ],
    ids=["qwen", "kimi", "prose", "named block", "block", "whole page"],
)
def test_work_written_as_text_is_recovered(workshop, model, arcade, text):
    assert drafted(workshop, edit(workshop, model, text, until="tester")) == MUNCH


def test_a_call_in_text_that_cannot_be_recovered_is_never_shown(workshop, model, arcade):
    model.always("read", "<tool_call>read_file<arg_key>pa")
    reply = workshop.say("what is in snake.html?", intent="read").reply
    assert "tool_call" not in reply and "no answer" in reply


def test_a_model_that_cannot_call_tools_edits_through_blocks(workshop, model, arcade):
    refusal = HttpError(404, "No endpoints found that support tool use.")
    model.always("edit", lambda request: refusal if request.body.get("tools") else BLOCK)
    job = workshop.say("change snake.html", intent="edit")
    assert arcade.read("src/snake.html").decode() == MUNCH and job.work.caveats == []


def test_a_repeated_call_is_warned_once_and_then_stopped(workshop, model, arcade):
    model.always("edit", call("list_files"))
    job = workshop.say("change snake.html", intent="edit")
    assert len(model.requests) == 3 and "very call before" in results(model)[1]
    assert "Nothing changed" in job.reply and "repeating itself" in job.reply


def test_work_that_runs_out_of_rounds_says_that_it_may_be_incomplete(workshop, model, arcade):
    model.will("edit", replace("Eat.", "Munch."))
    model.always("edit", lambda _: call("search_files", pattern=str(len(model.requests))))
    job = workshop.say("change snake.html", intent="edit")
    assert (
        len(model.requests) == 6 and "limit of 6 steps, so part of it may be missing" in job.reply
    )


def test_money_is_checked_before_each_call_per_job_and_per_day(workshop, model, arcade):
    workshop.configure(job_max_cost=1, daily_max_cost=1.5)
    model.always(
        "edit",
        lambda _: Say(calls=[("search_files", {"pattern": str(len(model.requests))})], cost=0.6),
    )
    assert "This request has reached" in workshop.say("change snake.html", intent="edit").reply
    assert "lifts at midnight UTC" in workshop.say("change snake.html", intent="edit").reply
    assert len(model.requests) == 3


def test_old_results_shrink_to_fit_and_stay_paired_with_their_calls(workshop, model, arcade):
    arcade.push({f"src/p{n}.html": page(f"<p>{'word ' * 1200}</p>") for n in range(4)})
    workshop.configure(llm_context_tokens=8_000)
    reads = [call("read_file", path=f"p{n}.html") for n in range(4)]
    job = edit(workshop, model, *reads, replace("Eat.", "Munch."), until="tester")
    assert drafted(workshop, job) == MUNCH
    assert max(len(json.dumps(request.body)) for request in model.requests) < 8_000 * 3
    assert "Removed to save room" in results(model)[0] and "word" in results(model)[3]


def test_an_overflowing_request_is_never_sent_again_unchanged(workshop, model, arcade):
    arcade.push({"src/snake.html": SNAKE.replace("Grow.", "Grow. " * 5_000)})
    model.always("edit", HttpError(400, error_type="context_length_exceeded"))
    job = workshop.say("change snake.html", intent="edit")
    first, second = (len(request.text) for request in model.requests)
    assert second < first / 2 and job.state == "failed" and "Nothing changed" in job.reply


def test_a_job_can_be_handed_over_once(workshop, model, arcade):
    model.will("read", call("hand_over", intent="edit"))
    model.will("edit", call("hand_over", intent="read"), replace("Eat.", "Munch."), "Done.")
    job = workshop.say("snake.html could say munch", "tester", intent="read")
    assert job.intent == "edit" and "no such tool" in results(model)[0]
    assert drafted(workshop, job) == MUNCH


def test_an_edit_of_nothing_can_become_a_new_page(workshop, model, arcade):
    script_a_build(model)
    model.will("edit", call("hand_over", intent="create"))
    assert workshop.say("add a wave counter", "tester", intent="edit").work.slug == "wave-counter"


def test_fifteen_messages_are_remembered_and_older_ones_summarised(workshop, model):
    model.always("chat", lambda _: f"reply {len(model.asked('chat'))}")
    model.always("summary", "They like owls.")
    for number in range(1, 15):
        workshop.say(f"message {number}", intent="chat")
    last = model.asked("chat")[-1]
    remembered = [m["content"] for m in last.body["messages"][1:-1] if m["content"] != "(earlier)"]
    assert len(remembered) == 15 and remembered[-1] == "reply 13"
    assert "They like owls." in last.text and "message 1\n" not in last.text
    [summarised] = model.asked("summary")
    assert "message 1\n" in summarised.text

    workshop.say("hey", conversation="another")
    assert len(model.requests[-1].body["messages"]) == 2


def test_insertions_that_are_sent_again_are_made_once(workshop, model, arcade):
    both = replace("Eat.", "Eat. Well.").calls + replace("Grow.", "Grow. Long.").calls
    recap = "<<<<<<< SEARCH\nEat.\n=======\nEat. Well.\n>>>>>>> REPLACE"
    job = edit(workshop, model, Say(calls=both), Say(calls=both), recap, until="tester")
    assert drafted(workshop, job) == SNAKE.replace("Eat.", "Eat. Well.").replace(
        "Grow.", "Grow. Long."
    )


def test_a_failure_is_not_hidden_by_a_success_in_the_same_round(workshop, model, arcade):
    both = Say(calls=replace("Absent", "x").calls + replace("Eat.", "Munch.").calls)
    job = edit(workshop, model, both, until="tester")
    assert job.work.said is None and "may be missing" in job.work.caveats[0]


def test_deleting_and_writing_a_page_again_keeps_its_card(workshop, model, arcade):
    again = call("write_file", path="snake.html", content=MUNCH)
    job = edit(workshop, model, call("delete_file", path="snake.html"), again, until="tester")
    assert (drafted(workshop, job), job.work.entries) == (MUNCH, [])

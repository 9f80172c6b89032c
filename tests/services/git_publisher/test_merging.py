from tests.support.editing import SNAKE, call, edit, replace
from tests.support.messages import said

MUNCH = SNAKE.replace("Eat.", "Munch.")


def snake(arcade):
    return arcade.read("src/snake.html").decode()


def test_two_people_changing_different_lines_both_get_their_change(workshop, model, arcade):
    held = "change snake.html, but don't publish yet"
    second = edit(workshop, model, replace("Grow.", "Swell."), conversation="b", text=held)
    first = edit(workshop, model, replace("Eat.", "Munch."), conversation="a", until="publisher")
    workshop.run(first)
    second = workshop.run(workshop.jobs.confirm(second.id))
    assert snake(arcade) == MUNCH.replace("Grow.", "Swell.")
    assert workshop.stages(second)[-3:] == ["publisher", "tester", "publisher"]
    assert [
        (file.added, file.removed)
        for file in second.work.draft.changes
        if file.path == "src/snake.html"
    ] == [(1, 1)]


def test_a_change_to_the_same_line_is_redone_on_the_new_text(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Eat fast."), until="publisher")
    arcade.push({"src/snake.html": SNAKE.replace("Eat.", "Munch.")})
    model.will("edit", replace("Munch.", "Munch fast."), "Done.")
    assert workshop.run(job).state == "done"
    assert snake(arcade) == SNAKE.replace("Eat.", "Munch fast.")
    assert "Someone else has just changed" in model.requests[-1].text


def test_a_conflict_goes_back_to_the_agent_twice_at_most(workshop, model, arcade):
    def overtaken(request):
        if request.body["messages"][-1]["role"] == "tool":
            return "Done."
        arcade.push({"src/snake.html": SNAKE.replace("Eat.", f"Theirs {len(model.requests)}.")})
        return replace("<h1>Snake</h1>\n<p>", "<h1>Snake</h1>\n<p>Ours. ")

    model.always("edit", overtaken)
    job = workshop.say("change snake.html", intent="edit")
    assert (job.state, workshop.stages(job).count("agent")) == ("failed", 3)
    assert "Ours" not in snake(arcade)


def test_a_resumed_agent_does_not_replay_a_rewrite_over_a_persons_edit(workshop, model, arcade):
    job = edit(
        workshop, model, call("write_file", path="snake.html", content=MUNCH), until="tester"
    )
    with workshop.jobs.changing(job.id) as change:
        change.set(stage="agent")
    workshop.run(job, until="tester")
    assert len(model.asked("edit")) == 2

    arcade.push({"src/snake.html": SNAKE.replace("Grow.", "Swell.")})
    workshop.publisher.sync()
    with workshop.jobs.changing(job.id) as change:
        change.set(stage="agent")
    model.will("edit", replace("Eat.", "Munch."), "Done.")
    workshop.run(job)
    assert snake(arcade) == MUNCH.replace("Grow.", "Swell.")


def test_a_conflict_redoes_every_amendment_and_says_so(workshop, model, arcade):
    for icon in ("🍎", "🍐", "🍇"):
        model.will("edit", call("update_page", path="snake.html", icon=icon))
        job = edit(workshop, model, text=f"give snake.html a {icon}, but don't publish yet")
    arcade.push({"src/snake.html": None, "src/worm.html": SNAKE})
    model.will("edit", call("update_page", path="worm.html", icon="🍇"), "Done.")
    job = workshop.run(workshop.jobs.confirm(job.id))
    assert all(icon in model.requests[-2].body["messages"][-1]["content"] for icon in "🍎🍐🍇")
    assert job.state == "waiting" and said(job.reply, "agent.made_again")

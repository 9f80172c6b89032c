from shared.pages.model import Editing
from tests.support.discord import job_for, online, shown, told, work_of
from tests.support.editing import SNAKE, edit, replace
from tests.support.git import git
from tests.support.messages import said

HOLD = "change snake.html and owl-dash.html, but don't publish yet"


def test_commit_in_parts_across_a_restart_and_undo(discord, jobs, workshop, model, arcade):
    workshop.configure(page_editing=Editing.OPEN)
    member, stranger = discord.member, discord.user("stranger")
    changes = replace("Eat.", "Munch."), replace("<h1>Owl", "<h1>Big Owl", "owl-dash.html")
    draft = edit(workshop, model, *changes, text=HOLD, work=work_of(member, discord.guild_id))

    def commit(user=member, message="Munch", **options):
        return discord.command(user, "commit", message=message, **options)

    def subject():
        return git(arcade.path, "log", "-1", "--format=%s").decode().strip()

    with online(discord, jobs):
        status = told(discord.command(member, "status"))
        assert "arcade.example" in status and "“Snake”" in status and "src/" not in status
        assert said(told(commit(stranger)), "commit_command.no_draft")
        assert "Job-Id" in told(commit(message=f"x\n\nJob-Id: {draft.id}"))
        assert said(told(commit(message="x [skip ci]")), "bad_subject.skips_build")
        assert "src/snake.html" in told(commit(files="pong.html"))
        [choice] = discord.autocomplete(member, "commit", "files", "sna").choices
        outdated = shown(commit(), private=False)
        called_off = shown(commit(), private=False)
        assert said(discord.press(member, called_off, "Cancel").text, "commit_command.cancelled")
        asked = shown(commit(message="Munch\nmore", files=choice["value"]), private=False)
        assert said(asked.content, "changed_file.edited", path="src/snake.html", added=1)
        assert not said(asked.content, "changed_file.edited", path="src/owl-dash.html")

    with online(discord, jobs):
        assert said(told(discord.press(stranger, asked, "Confirm")), "permission.not_yours")
        assert not shown(discord.press(member, asked, "Confirm"), private=False).buttons
        part = workshop.run(job_for(jobs, asked))
        assert workshop.stages(part) == ["tester", "publisher"] and said(
            part.reply, "publish.rest_kept"
        )
        assert (subject(), arcade.changed_by(part.commit)) == ("Munch more", {"src/snake.html"})

        assert workshop.run(draft).state == "waiting"
        assert said(discord.press(member, outdated, "Confirm").text, "commit_command.outdated")
        discord.press(discord.owner, shown(commit(message="Big owl"), private=False), "Confirm")
        rest = workshop.run(draft)
        assert (subject(), arcade.changed_by(rest.commit)) == ("Big owl", {"src/owl-dash.html"})

        assert len(discord.autocomplete(member, "pages", "page", "owl").choices) == 2
        assert "site/src/snake.html>" in told(discord.command(member, "pages", page="snake"))
        assert len(discord.autocomplete(member, "undo", "page", "").choices) == 2
        undo = job_for(jobs, shown(discord.command(member, "undo", page="snake"), private=False))
        assert said(told(discord.command(member, "undo", page="snake")), "undo.under_way")
        workshop.run(undo)
        assert arcade.read("src/snake.html").decode() == SNAKE
        assert b"Big Owl" in arcade.read("src/owl-dash.html")

from tests.support.discord import job_of, online


def test_a_file_that_was_sent_just_before_comes_with_the_request_that_points_at_it(discord, jobs):
    with online(discord, jobs):
        discord.say(discord.member, "", attachments=[("rules.txt", b"No gulls.", "text/plain")])
        other, pointing = (
            job_of(jobs, discord.say(discord.member, f"@Sportello {text}"))
            for text in ("make a clock", "make a page from that file")
        )
    assert jobs.attachments(other.id) == []
    assert [file.content for file in jobs.attachments(pointing.id)] == [b"No gulls."]

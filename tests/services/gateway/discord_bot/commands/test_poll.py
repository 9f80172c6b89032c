from tests.support.discord import shown, told


def test_a_poll_is_one_of_discords_own_and_keeps_to_its_limits(discord, bot):
    member = discord.member
    asked = discord.command(member, "poll", question="Lunch?", answers="rice, beans | soup")
    answers = shown(asked, private=False).poll["answers"]
    assert [answer["poll_media"]["text"] for answer in answers] == ["rice, beans", "soup"]
    for bad, why in (("one", "2 to 10"), ("a|" + "b" * 56, "55 characters")):
        assert why in told(discord.command(member, "poll", question="Lunch?", answers=bad))

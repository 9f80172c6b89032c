import pytest

from services.gateway.discord_bot.addressing import Heard, is_for_the_bot

CALLS = """bot|Bot?|hey bot|Hey bot, what's up?|yo bot make a game|bot, undo|bot: help|thanks bot
bot make me a snake game|ok bot, build a quiz|bot can you make a timer|make it blue, bot|good bot
can you help me bot?|what do you think, bot?|bot what's on the site|That's neat. Bot, add a timer
good morning bot|bot is there a snake game?|are you there bot"""
TALK = """make a robot game|the bot is slow|bot is down again|ask the bot|I made a discord bot
bots are great|both of you|is the bot working?|this bot, honestly|the bot's broken|bot keeps dying
bot can make games|going bot lane|he is such a bot|just say "hey bot" to it|`bot, undo` works
> hey bot|https://example.com/bot|did you try the bot?|ok bot is back|chatbot, make a game|bot.py"""
FOLLOW_UPS = """make it faster|now add a timer|nice, can you make the ball red?|undo|publish it
the button doesn't work|it's too fast|too hard|the title should be bigger|how do I play?
add <@5> to the credits|I want more enemies|a bit slower"""
CHATTER = """lol|nice one|🔥🔥|did you see the match last night|I got 40 points|<@5> try this
Pat, make one too|guys look at this|makes sense|anyone want lunch?|the bot is pretty good
what do you think, Pat?|can you beat my score?|ask it to add a timer|yes"""


def cases(text):
    return text.replace("\n", "|").split("|")


def test_the_word_bot_counts_only_when_it_is_said_to_the_bot():
    assert [text for text in cases(CALLS) if not is_for_the_bot(Heard(text))] == []
    assert [text for text in cases(TALK) if is_for_the_bot(Heard(text))] == []
    assert not is_for_the_bot(Heard("hey bot @everyone", to_everyone=True))


def test_in_its_thread_follow_ups_count_and_chatter_does_not():
    def counts(text):
        return is_for_the_bot(Heard(text, in_own_thread=True, other_names=("Pat",)))

    assert [text for text in cases(FOLLOW_UPS) if not counts(text)] == []
    assert [text for text in cases(CHATTER) if counts(text)] == []
    assert not any(is_for_the_bot(Heard(text)) for text in cases(FOLLOW_UPS))


@pytest.mark.parametrize(
    ("text", "situation", "expected"),
    [
        ("mach es schneller", {"alone": True}, True),
        ("haha nice", {"alone": True}, False),
        ("", {"alone": True, "has_files": True}, True),
        ("yes", {"awaited": True}, True),
        ("2", {"awaited": True}, True),
        ("make it faster", {"replies_to_another": True}, False),
    ],
)
def test_in_its_thread_the_situation_decides_the_rest(text, situation, expected):
    assert is_for_the_bot(Heard(text, in_own_thread=True, **situation)) is expected


def test_calls_without_a_comma_count_and_talk_of_the_bot_does_not():
    calls = ["make me a tetris clone bot", "what can you do bot", "bot the snake game is broken"]
    talk = ["bot use is against the rules", "bot update: it's back online", "can you make a bot"]
    assert [text for text in calls + talk if is_for_the_bot(Heard(text))] == calls


def test_players_tips_are_no_requests_and_the_askers_wishes_are():
    tips = ["use the arrow keys", "turn your sound on", "it's too hard lol", "let me try", "stop"]
    wishes = ["blue background please", "can I get a reset button", "still not fixed", "stop"]
    assert not any(is_for_the_bot(Heard(t, in_own_thread=True, bystander=True)) for t in tips)
    assert all(is_for_the_bot(Heard(t, in_own_thread=True, asked_last=True)) for t in wishes)


@pytest.mark.parametrize("noise", [". ", "ok. ", "ok, ", "ok\n", "make. ", "“"])
def test_a_message_of_nothing_but_false_starts_is_read_to_its_end(noise):
    talk = "the bot is slow. " + noise * (20_000 // len(noise))
    assert not is_for_the_bot(Heard(f"{talk} well"))
    assert is_for_the_bot(Heard(f"{talk} well\nhey bot"))

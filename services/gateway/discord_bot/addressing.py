"""Whether a message is meant for the bot. In doubt it is not: a mention always gets through."""

import re
from dataclasses import dataclass

from services.gateway.words import STOP


@dataclass(frozen=True)
class Heard:
    # As Discord sent it, with mentions as <@id>.
    text: str
    # A mention of the bot or its role, a reply to it, or a direct message.
    direct: bool = False
    to_everyone: bool = False
    replies_to_another: bool = False
    has_files: bool = False
    in_own_thread: bool = False
    # The rest matters only in a thread that the bot opened.
    # The speaker made the last request, and nobody else has spoken lately.
    alone: bool = False
    # The bot's last answer put a question, or a draft, to the speaker.
    awaited: bool = False
    # The last request was the speaker's own, or someone else's.
    asked_last: bool = False
    bystander: bool = False
    # The thread has a story, which anyone may add to, or the speaker's own lesson.
    takes_part: bool = False
    # A job of the speaker's is queued or running in the thread.
    has_job_running: bool = False
    other_names: tuple[str, ...] = ()


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.MULTILINE)


_CHANGE = (
    "make|build|create|add|remove|delete|change|fix|undo|redo|revert|publish|ship|discard|scrap"
    "|rename|move|put|use|replace|swap|switch|turn|set|update|edit|increase|decrease|reduce|raise"
    "|lower|speed|slow|double|halve|cent(?:er|re)|hide|show|draw|write|rewrite|translate|resize"
    "|shrink|enlarge|colou?r|get rid|take (?:out|off|away)|give (?:it|the|each|every)|include"
    "|insert|allow|disable|enable|restore|retry|try again|search|research|explain|call it"
    "|let (?:me|the|players?|people|it)|drop the|keep the|bring (?:it |that )?back"
)
_ASK = (
    "tell|give|help|list|find|look|check|say|teach|read|open|summari[sz]e|generate|design|code"
    "|please|pls|plz|stop|cancel|wake|hi|hello|hey|thanks|thank you|status|you|u|your|i|i'm|i'd"
    "|gimme|(?:the|my) \\w+(?: \\w+)? (?:is|are|won'?t|doesn'?t)"
    "|we|let'?s|what'?s?|who'?s?|where'?s?|when|why|how'?s?|which"
    "|(?:can|could|would|will|do|did|are|have|should|may) (?:you|u|i|we)"
    "|(?:is|are|was) (?:there|it|this|that|the|my)|does (?:it|this|that|the|my)|do (?:a|an|some)"
)
_HELLO = (
    "hey+|hi+|hiya|hello|yo+|oi|howdy|sup|dear|thanks|thank you|thx|ty|cheers|sorry|please|pls"
    "|(?:good )?(?:morning|afternoon|evening|night)|bye|excuse me|hola|hallo|salut"
)
_FILLER = (
    "ok|okay|alright|so|well|now|and|but|also|then|oh|um+|uh+|hm+|actually|wait|no|nah|yes|yeah"
    "|nice|cool|great|perfect|awesome|lol|maybe|just|hey|please|pls|thanks|love it|looks good"
)
# Every sentence is tried, so what may come before its first real word is bounded.
_START = r"(?:^|[.!?]\s)[^\w\n]{0,40}+"
_FILLERS = rf"(?:(?:{_FILLER})\W{{1,40}}+){{0,6}}"
_BOT = r"bot(?![\w'/-]|\.\w)"
_ABOUT_IT = (
    r"\s+(?:is|was|has|had|does|did|can|could|will|would|should|wo)(?:n?'?t)?\b"
    r"(?!\s+(?:you|u|i|we|there|it|this|that|my)\b)"
    r"|\s+(?:keeps|seems|works|said|says|made|makes|just|went|broke|died|needs|got|lane)\b"
)
_CALLS = _pattern(
    # "hey bot …", "bot, …", "ok bot make …", and "bot" alone.
    rf"{_START}{_FILLERS}(?:"
    rf"(?:{_HELLO})(?: there)?[ ,!]+{_BOT}(?!{_ABOUT_IT})"
    rf"|{_BOT}(?:\s*[,:!?]|\s+[-–—]\s|\s+(?:{_CHANGE})\b(?!:|\s+(?:is|was)\b)"
    rf"|\s+(?:{_ASK})\b(?!\s+(?:is|was)\s+broken)))"
    rf"|\A\W*(?:(?:good|bad|ok|okay) )?bot\W*\Z"
    # "…, bot?" and "can you help me bot"
    rf"|{_START}{_FILLERS}(?:{_CHANGE}|{_ASK}|nice|good|well done)\b[^\n,]{{0,400}}+"
    rf",\s*{_BOT}(?:[^\w\n,]*$|[.!?]|,\s*(?:please|pls|can|could|will|would)\b)"
    rf"|\A\W*(?:make|build|create|fix|undo|(?:what )?(?:can|could|will) (?:you|u))\b[^\n]*"
    rf"(?<!\ba)(?<!\bthe)(?<!\bmy)(?<!\byour)(?<!\bdiscord)(?<!\bchat)(?<!\bthis) {_BOT}\W*\Z"
    rf"|\b(?:(?:for|help|tell) (?:me|us)|please|pls|thanks|thank you|(?:are|r) (?:you|u)"
    rf"(?: there| doing)?|you there|you think) {_BOT}[^\w\n]*$"
)
_QUOTED = re.compile(
    r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”|^>>> .*|^> [^\n]*|https?://\S+|<a?:\w+:\d+>",
    re.DOTALL | re.MULTILINE,
)

_TO_PEOPLE = _pattern(
    rf"\A\W*(?:(?:{_HELLO}|{_FILLER})\W+)?<@|\b(?:you guys|guys|y'?all|you all|folks|you two|bro)\b"
    r"|(?:\A\W*|\b(?:hey|hi|does|did|has|is|can) )(?:any|every|some)(?:one|body)\b"
    r"|\b(?:the|this|that) bot (?:is|was|has|did|does|can|keeps|made|just|seems|really)"
    r"|\b(?:ask|tell|get) (?:the bot|it to)\b|\bshould we\b"
)
_IDIOM = (
    r"makes? sense|make sure (?:you|to)|add me|show (?:me yours|off)|move on|slow (?:day|clap)"
    r"|turn(?:s|ed)? out|speed ?run|change of|use to"
)
_INSTRUCTS = _pattern(
    rf"(?:{_START}|,\s*){_FILLERS}"
    r"(?:(?:can|could|would|will) (?:you|u|we) (?:please |also |just |maybe )*|let'?s )?"
    rf"(?!{_IDIOM})(?:{_CHANGE})\b(?!'|\s+(?:is|was|looks)\b)"
)
_PART = (
    "page|game|button|score|title|text|font|colou?r|background|player|enem(?:y|ie)|level|sound"
    "|music|link|screen|control|d-?pad|timer|image|picture|ball|layout|menu|draft"
)
_WISHES = _pattern(
    rf"\b(?:it|(?:{_PART})s?) (?:should|needs?|has to|ought to)\b"
    rf"|\b(?:it|this|(?:{_PART})s?)(?:'s| is| are)? (?:still |way |a bit |just )*"
    r"(?:too \w+|broken|stuck|blank|missing|not (?:work|load|show)ing|crashe[sd]|freezes"
    r"|does nothing|(?:doesn'?t|don'?t|does not|won'?t) (?:work|load|start|move|show|update))"
    r"|\A\W*(?:(?:way|still) )?(?:too (?:fast|slow|hard|easy|big|small|dark|loud)|broken)\b"
    r"|\A\W*(?:a (?:bit|little) |even )?(?:bigger|smaller|faster|slower|harder|easier|darker)\b"
    r"|\bnothing happens\b|\bstill (?:not|isn'?t) fixed\b|\bdidn'?t change\b|\bi meant\b"
    rf"|\A\W*(?:more|fewer|can i (?:get|have)|i can'?t (?:see|hear|find))\b.*\b(?:{_PART})s?\b"
    rf"|\b(?:{_PART})s? (?:please|pls)\b|\bthe \w+ should be\b"
    rf"|\A\W*(?:i want|i'd like|can (?:it|the)|could (?:it|the)|what about|how about)\b"
    rf".*\b(?:it|(?:{_PART})s?)\b"
    rf"|\A\W*(?:how|what|why|where) (?:do(?:es)?|is|are|can)\b(?! (?:you|u|your)\b)"
    rf".*\b(?:play|win|(?:{_PART})s?)\b"
)
_REACTS = re.compile(
    r"(?:\W|_|\b(?:lol+|lmf?ao+|rofl|(?:ha|he){2,}h?|xd|omg|wow+|whoa|nice+|cool|neat|sick|dope"
    r"|great|awesome|amazing|perfect|love|this|that|that's|it|it's|is|so|looks?|good|fun|one|i|gg"
    r"|thanks|thank you|thx|ty|ok|okay|k|yes|yeah|yep|no|nope|nah|same|true|brb|hm+|oh|man|dude"
    r"|really|pretty|very|yo|hi|hey|hello|sup)\b)*",
    re.IGNORECASE,
)
# Tips and remarks that one player gives another.
_AMONG_PLAYERS = _pattern(
    r"\b(?:your|you'll|for me|let me try|too (?:good|funny|cool|cute))\b"
    r"|\b(?:lol+|lmf?ao|dude)\W*\Z"
)
_PLAINLY_A_CHANGE = _pattern(
    rf"\b(?:make|add|remove|delete|change|fix|undo|publish|discard|rename|(?:{_PART})s?)\b"
)
_ANSWERS = _pattern(r"\A\W*(?:y|yes|yeah|yep|yup|sure|ok|okay|no|nope|go ahead|do it|\d+|the)\b")
_SHORT_ANSWERS = _pattern(
    r"\W*(?:yes|yeah|yep|ok|okay|no|nope|nah|same|perfect|looks good|love it)\b|👍|✅"
)


def is_for_the_bot(heard: Heard) -> bool:
    if heard.direct:
        return True
    if heard.to_everyone:
        return False
    words = _QUOTED.sub(" ", heard.text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    words = re.sub(r"[^\S\n]+", " ", words).strip()
    if "bot" in words.lower() and _CALLS.search(words):
        return True
    return heard.in_own_thread and _follows_up(heard, words)


def is_a_reaction(text: str) -> bool:
    return bool(_REACTS.fullmatch(text))


def _follows_up(heard: Heard, words: str) -> bool:
    # In a story, "someone" and "should we" are as likely to be about the plot.
    to_people = "<@" in words if heard.takes_part else _TO_PEOPLE.search(words)
    if heard.replies_to_another or to_people or _names_someone(heard, words):
        return False
    if heard.has_job_running and STOP.fullmatch(words):
        return True
    if heard.takes_part:
        return bool(
            heard.has_files or _SHORT_ANSWERS.match(words) or not _REACTS.fullmatch(heard.text)
        )
    if heard.asked_last and (heard.has_files or STOP.fullmatch(words)):
        return True
    if not heard.alone and _AMONG_PLAYERS.search(words):
        return False
    if _INSTRUCTS.search(words) or _WISHES.search(words):
        return not heard.bystander or bool(_PLAINLY_A_CHANGE.search(words))
    if "<@" in words:
        return False
    if heard.awaited and _ANSWERS.search(words):
        return True
    return heard.alone and (heard.has_files or not _REACTS.fullmatch(words))


def _names_someone(heard: Heard, words: str) -> bool:
    """As one does to get their attention: first, or last after a comma."""
    return any(
        re.search(rf"\A\W*(?:(?:{_HELLO})\W+)?{name}(?![\w'])|, {name}\W*\Z", words, re.IGNORECASE)
        for name in map(re.escape, heard.other_names)
    )

"""What a writer's own words settle. The model that writes has no say in it."""

import re
from dataclasses import dataclass, replace

_YES = (
    r"y|yes+|yeah?|yep|yup|sure|ok(?:ay)?|accept(?:ed)?|approved?|confirm(?:ed)?|agreed|perfect"
    r"|do it|go ahead|go for it|save (?:it|that)|(?:sounds|looks) (?:good|great)|(?:i )?love it"
    r"|ja+|jawohl|jep|passt|perfekt|einverstanden|gerne?|übernehmen|übernimm (?:das|es)|annehmen"
    r"|mach das|klingt gut|oui|ouais|d'accord|parfait|accepter|j'accepte|sí|si|vale|dale|claro"
    r"|de acuerdo|perfecto|acept(?:o|ar)|sim|sì|va bene|tak|evet"
    r"|да|так|はい|네|예|是|好的?|نعم|हाँ|👍|✅"
)
_NO = (
    r"no+|nope|nah|reject(?:ed)?|(?:drop|discard|scrap) (?:it|that)|discard|nein|nee|ablehnen"
    r"|verwerfen|non|refuser|rechazar|não|nie|нет|いいえ|不"
)
_POLITE = (
    r"please|pls|thanks|thank you|man|doc|great|good|nice|cool|that|it|all|that's|so|now|bitte"
    r"|danke|genau|super|gut|sehr|das|alles|jetzt|merci|s'il te plaît|gracias|por favor|ahora"
)
_GOING_ON = r"and|next|continue|go on|carry on|keep going|und|weiter|ensuite|sigue|sigamos"
_BUT = r"\b(?:but|except|instead|aber|außer|statt|mais|sauf|pero|excepto)\b|[?？]"
_THE_STORY = (
    r"it|this|that|(?:the|our|my) (?:story|game|draft)|es|sie|das|die geschichte|das spiel|la|le|lo"
    r"|l'histoire|le jeu|la historia|el juego|el cuento"
)
_PUBLISH = r"publish|ship|veröffentlichen?|publica(?:r|lo|la)?|publícal[oa]|publie[rz]?"
_PUT_ONLINE = (
    rf"(?:put|post|get|make) (?:{_THE_STORY}) (?:up|online|live|public|(?:up )?on the (?:web)?site)"
    rf"|(?:post|publish) (?:{_THE_STORY})(?: online| (?:on|to) the (?:web)?site)?"
)
# "Can you publish it?" is an order, and "should we publish it?" is not.
_WOULD_YOU = re.compile(r"\b(?:can|could|would|will) you (.*?)(?: \?)?$")
_EXPORT = r"export(?:ieren?|a|ar|e|er)?|download"
_AS_MARKDOWN = r"(?: (?:as|to|in|als|como|en) (?:a )?markdown(?: file)?)?"
_JUST_DO_IT = (
    r"(?:stop asking|don't ask|no need to ask)(?: me| us)? (?:any ?more|again|every time)"
    r"|just do it|mach(?:'s| es| das)? einfach"
    r"|einfach machen|frag nicht mehr|(?:solo|sólo|simplemente) hazlo|hazlo sin preguntar"
    r"|fais le directement|vas y sans demander"
)
_ASK_FIRST = (
    r"(?:ask|check with) (?:me |us )?(?:first|again|before\b.*)|start asking.*|go back to asking.*"
    r"|(?:don't|do not|stop) just do(?:ing)? it|no more just do it|frag(?:e)? (?:mich |uns )?"
    r"(?:bitte |wieder |erst |zuerst |vorher )*(?:wieder|erst|zuerst|vorher)\b.*"
    r"|pregúnta(?:me|nos) (?:antes|primero).*|demande (?:moi |nous )?(?:d'abord|avant).*"
)
_FROM_NOW = r"from now on|anymore|any more|ab jetzt|ab sofort|désormais|a partir de ahora"
_PICTURE = (
    r"\b(?:illustr|ilustr|zeichne|dibuj|dessin|disegn)\w*|\b(?:draw|paint|sketch|male?) "
    r"(?:me|us|a|an|the|it|him|her|them|this|that|scene|mir|uns|ein\w*|d[aei]\w+)\b"
    r"|\b(?:make|create|generate|add|give|get|have|want|mach\w*|haz\w*|fais) (?:\w+ )?"
    r"(?:an?|the|another|ein\w*|un[ae]?) (?:\w+ )?"
    r"(?:picture|image|drawing|cover|\w*bild|imagen|imagem|portada)\b|挿絵|イラスト|插图|нарису|иллюстр"
)
_WITHOUT = r"\b(?:no|not|don't|without|never|kein\w*|nicht|ohne|sin|sans|pas)\b"
_QUOTED = re.compile(r"\"[^\"]*\"|“[^“”]*”|„[^„“”]*[“”]|«[^«»]*»|^>.*", re.MULTILINE)


@dataclass(frozen=True)
class Wishes:
    yes: bool
    # The yes names the proposal, and so cannot be the answer to a later question.
    accepts: bool
    no: bool
    rejects: bool
    # True grants "just do it", and False withdraws it.
    trust: bool | None
    publish: bool
    export: bool
    picture: bool
    # It has a word such as "but", so it is no plain yes, whatever a model thinks.
    reserved: bool

    @property
    def are_plain(self) -> bool:
        return any(
            (self.yes, self.no, self.trust is not None, self.publish, self.export, self.picture)
        )

    def meaning(self, means: str) -> "Wishes":
        """With what a model has made of words that the patterns could not read."""
        return replace(
            self,
            yes=means == "accept" and not self.reserved,
            no=means == "reject",
            trust={"grant": True, "withdraw": False}.get(means),
            picture=means == "picture",
        )


def wishes_in(message: str) -> Wishes:
    unquoted = _QUOTED.sub(" … ", message).casefold().replace("’", "'")
    clauses = [
        words for clause in re.split(r"[.,;!\n—]|\band\b", unquoted) if (words := _words(clause))
    ]
    words = _words(unquoted)

    def is_only(core: str, beside: str = _POLITE, words: str = words) -> bool:
        padding = rf"(?:(?:{beside}) )"
        # The length bounds the backtracking.
        return len(words) < 80 and bool(
            re.fullmatch(rf"{padding}*(?:{core}) (?:(?:{core}|{beside}) )*", f"{words} ")
        )

    def has_clause(core: str) -> bool:
        beside = f"{_YES}|{_POLITE}|{_FROM_NOW}|from here on|you can|always"
        pattern = rf"(?:(?:{beside}) ){{0,3}}(?:{core})(?: (?:{beside})){{0,3}}"
        return any(re.fullmatch(pattern, clause) for clause in clauses)

    def orders(verb: str, after: str = "") -> bool:
        either = rf"(?:{verb})(?: (?:{_THE_STORY}))?{after}|(?:{_THE_STORY}) (?:{verb})"
        beside = f"{_YES}|{_POLITE}|and|then|und|let's|for (?:me|us)"
        return is_only(either, beside, _WOULD_YOU.sub(r"\1", words))

    publish, export = orders(f"{_PUBLISH}|{_PUT_ONLINE}"), orders(_EXPORT, _AS_MARKDOWN)
    yes = is_only(_YES, f"{_POLITE}|{_GOING_ON}")
    yes |= (publish or export) and bool(re.match(rf"(?:{_YES}) ", words))
    no = is_only(_NO)
    grants = has_clause(_JUST_DO_IT) and not re.match(rf"(?:{_NO}) ", words)
    return Wishes(
        yes=yes,
        accepts=yes and bool(re.search("ac+ept|approv|annehm|übern|save", words)),
        no=no,
        rejects=no
        and bool(re.search("reject|drop|discard|scrap|ablehn|verwerf|refus|rechaz", words)),
        trust=False if has_clause(_ASK_FIRST) else grants or None,
        publish=publish,
        export=export,
        reserved=bool(re.search(_BUT, words)),
        picture=any(re.search(_PICTURE, c) and not re.search(_WITHOUT, c) for c in clauses),
    )


def _words(text: str) -> str:
    """A question mark stays, because "ok?" is no yes."""
    return " ".join(re.findall(r"[\w'\u0900-\u097f]+|[?？👍✅]", text))

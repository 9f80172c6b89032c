"""The phrases for publishing, holding back, discarding and undoing a change.

All are spelled as `normalise` leaves them.
"""

from services.router.wording.phrases import Phrases

_LAST = Phrases("""
    (?:it|that|this)(?: (?:last )?(?:change|edit|one|commit))?|what you just did
    (?:the |your |my )?(?:last|latest|previous) (?:change|edit|commit|one|thing)|the (?:change|edit)
""")
UNDO = Phrases(f"""
    (?:undo|revert|roll ?back)(?: {_LAST})?(?: again| too| as well| once more)?
    roll {_LAST} back|(?:put|change) it back|ctrl z
    (?:mache? )?(?:das |es |die letzte anderung )?(?:wieder )?ruckgangig(?: machen)?
    (?:deshaz|revierte|deshacer)(?:lo| eso| el ultimo cambio)?
    annule (?:ca|la derniere modification)
    (?:desfaz|desfaca|desfazer|reverte)(?: isso| a ultima (?:mudanca|alteracao))?
""")
_AGAIN = Phrases(f"""
    (?:bring|put|change|get|i want) (?:{_LAST}|them) back(?: again)?|bring back {_LAST}
    (?:restore|re ?do)(?: {_LAST})?|(?:undo|revert) (?:the|that|my|your) undo|un ?undo(?: {_LAST})?
""")
# Only after an undo. At other times, "bring it back" may be about anything.
REDO = Phrases(f"(?:(?:oh|no+|nah|wait|oops|whoops|actually|sorry|please) ){{0,4}}{_AGAIN}")
RESTORE = Phrases("""
    undo|revert|roll ?back|restore|(?:roll|put|change|bring) (?:\\w+ ){0,3}back|deshaz|revierte
    go back to (?:the |how )|restaura|annule|desfaz|(?:\\w+ ){0,6}(?:ruckgangig|wiederherstellen)
""")
_VERSION = Phrases("commits?|version|changes|edits")
RESTORE_VERSION = Phrases(f"""
    (?:undo|revert|roll ?back|restore) (?:\\w+ ){{0,4}}{_VERSION}(?:$| (?:of|to|in|on))
    (?:revert|roll ?back|restore) _file_|roll _file_ back
    (?:put|change) (?:it|that|_file_) back (?:to )?(?:the way|how|like) it was
""")
SEND = Phrases("commit|push|publish|ship|deploy|committe|pushe|veroffentliche?|publi(?:ca|que|e)")
_CHANGES = Phrases("""
    it|that|this|everything|all|(?:the |my |your |these |those |all )?(?:changes|draft)|_file_|live
    up|to (?:github|main|master|prod|the (?:repo|site))|es|das|alles|todo|eso|los cambios|le|tudo
""")
PUBLISH = Phrases(f"""
    (?:(?:{SEND}|save)(?: {_CHANGES}){{0,2}} (?:and|then|und|y) )?{SEND}(?: {_CHANGES}){{0,3}}
    git (?:commit|push)|(?:make|put|take) it (?:live|online)|go live|publical[oa]|subel[oa]
    (?:alles |das )?(?:committen und pushen|committen|pushen|veroffentlichen)
    haz (?:un )?(?:commit|push)
    (?:git )?commit(?: {_CHANGES})? (?:with (?:the |a )?(?:message|msg)|m)(?: \\w+){{0,20}}
""")
DISCARD = Phrases("""
    (?:discard|scrap|drop|ditch|toss|trash|cancel|reject)(?: it| that| the (?:draft|changes?))?
    (?:delete|throw away) the draft|throw (?:it|that) (?:away|out)
    verw[ie]rf(?:en| es| das| den entwurf)?
    descarta(?:l[oa]|r| el borrador)?
""")
REPOSITORY = Phrases("""
    git|(?<!cant )(?<!to )commits?(?! to)|(?:sync|push|pull) (?:\\w+ ){0,3}(?:repo|github)
    uncommitted|unpushed|committed|(?:the|that|last) push|repo status|branch|diff
    (?:get|been|it|everything|you) push(?:ed)?|status of the repo|(?:pending|unsaved) changes
""")

_GO_LIVE = Phrases(
    "(?:publish|push|deploy)(?:ing)?|ship(?:ping)?|commit(?:ting)?|go(?:es|ing)? live"
)
_NOT = Phrases("dont|do not|without|hold off(?: on)?|wait (?:to|before)|no")
_THIS = "(?: it| this| that| anything| the changes?| _file_| a preview| the draft)?"
# "Don't push the button down" is about a button.
_AND_NO_OBJECT = (
    "(?: (?:just )?yet|$|(?= [.,;:!?]| (?:until|till|before|tho|for now|please|and|i )))"
)
_INSPECT = Phrases("see|check|review|preview|approve|look(?: at)?|take a look|test|try")
_FIRST = Phrases(f"first(?! \\w+ (?:of|in))|before (?:you |we |it )?{_GO_LIVE}(?: it)?")
HOLD = Phrases(f"""
    {_NOT} {_GO_LIVE}{_THIS}(?: live)?{_AND_NO_OBJECT}|wait for my (?:ok|okay|approval|go ahead)
    {_NOT} (?:make|put|take|send){_THIS} (?:live|online|public|up yet)(?: yet)?
    (?:let me|i want to|id like to|can i) {_INSPECT}{_THIS} {_FIRST}|preview (?:it )?(?:first|only)
    (?:show|ask|check with) me{_THIS} {_FIRST}|(?:show|give|send) me a preview(?! of)|draft only
    (?:keep|leave|save){_THIS}(?: as| in)?(?: a)? (?:draft|unpublished)
    (?:as|just|only) a (?:draft|preview){_AND_NO_OBJECT}
    (?:noch )?nicht (?:gleich |sofort )?(?:veroffentlichen|pushen|(?:live|online) stellen)
    veroffentliche? (?:es |das )?(?:noch )?nicht|als entwurf|ohne (?:es )?zu veroffentlichen
    (?:lass|zeig) (?:es )?(?:mich|mir) (?:es |das )?(?:erst|zuerst|vorher)(?: mal)?(?: sehen)?
    no (?:l[oa] )?(?:publiques|subas|publicar)(?: todavia| aun)?|sin publicar(?:l[oa])?
    como (?:borrador|rascunho)|(?:dejame|quiero) verl[oa] (?:primero|antes)
    ne (?:le |la )?publie pas(?: encore)?|sans (?:le )?publier|(?:en|comme) brouillon
    nao publi(?:que|ca)(?: ainda)?|sem publicar
""")

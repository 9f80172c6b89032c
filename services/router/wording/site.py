"""The phrases of work on the site: its pages, their parts and faults, and what is done to them.

All are spelled as `normalise` leaves them.
"""

from services.router.wording.phrases import Phrases

# Pages and their parts.

A = Phrases("an?|another|one more|eine?n?|nen?|una?|otr[oa]|une|uma?")
THE = Phrases("the|that|this|my|our|your|der|die|das|de[mn]|el|la|del|al|mi|le|du|o|do|da|no|na")
JOINER = Phrases("""
    about|for|with|where|that|which|in|on|of|to|from|like|called|named|using|based|but|and|please
    you|i
    except|vs|full of
    featuring|showing|listing|comparing|explaining|set|so|mit|fur|uber|zum?|wo|de|con|para|sobre
    que|donde|pour|avec|sur|com|pra|d[ao]
""")
PAGE = Phrases("""
    game|(?:web ?)?page|(?:web ?)?site|app|calculator|timer|tracker|converter|generator|simulator
    clicker|platformer|shooter|infographic|visuali[sz](?:ation|er)|dashboard|clone|quiz|soundboard
    \\w{0,20}(?:seite|spiel|rechner)|pagina(?: web)?|juego|calculadora|jeu|jogo
""")
WHOLE_PAGE = Phrases("game|(?:web ?)?(?:page|site)|app|clone|seite|spiel|pagina|juego|jeu|jogo")
CLASSIC = Phrases("""
    snake|pong|tetris|breakout|frogger|minesweeper|sudoku|wordle|2048|pac ?man|pinball|solitaire
    flappy bird|tic tac toe|space invaders|asteroids|hangman|connect (?:4|four)|crossword|maze
    blackjack|simon|whack a mole|tower defen[cs]e
""")
# Nobody asks to have one of these made in a chat message.
WIDGET = Phrases("""
    countdown|editor|simulation|sim|spinner|roller|picker|(?:drum|slot) machine|flashcards|timeline
    gallery|portfolio|metronome|synth(?:esizer)?|sequencer|stopwatch|clock|map|chart|cheat ?sheet
    tool
    puzzle|puzzler|runner|racer|roguelike|rpg|sandbox|toy|planner|randomi[sz]er|wheel|piano|web
""")
# Things that may become a page, though the word alone does not promise one.
WORK = Phrases(f"""
    {PAGE}|{CLASSIC}|{WIDGET}|story|tale|poem|letter|guide|list|schedule|card|adventure|test|match
    sequel|invitation|calendar|checklist|one for|(?:virtual|interactive|animated|clickable) \\w+
    geschichte|historia|cuento
""")
PART = Phrases("""
    (?:title|heading|header|footer|button|font|background|color|border|margin|link|icon|image)s?
    (?:label|score|level|sound|animation|control|arrow|paddle|sprite|hint|logo|emoji|shadow)s?
    text|music|audio|theme|layout|padding|spacing|css|style|styling|d ?pad|joystick|menu|nav(?:bar)?
    timer|counter|leaderboard|scoreboard|highscore|canvas|speed|difficulty|enemy|enemies|lives|ball
    player|glow|gradient|(?:dark|light|hard|easy) mode|subtitle|section|paragraph|confetti|slider
    (?:start|over|title) screen|power ?ups?|collisions?|scroll(?:ing)?|featured|collection|favicon
    homepage|form|search (?:box|bar)|sidebar|banner|table|column|dropdown|caption|board|particles
    schrift\\w*|titel|uberschrift|hintergrund\\w*|farben?|knopf|knopfe|ton|musik|steuerung
    titulo|fondo|boton(?:es)?|letras?|fuente|colores|sonido|musica|texto|puntuacion
    titre|fond|boutons?|couleurs?|police|fundo|botao|botoes|cor(?:es)?|fonte
""")
LOOK = Phrases("""
    (?:bigg|small|larg|fast|slow|hard|easi|dark|light|bright|loud|quiet|wid|narrow|tall)er
    (?:short|long|bold|thick|thinn|smooth|pretti|round|spooki|funni|clean|simpl)er
    red|green|blue|yellow|purple|pink|orange|black|white|teal|gold|gr[ae]y|neon|pastel|bold|italic
    nicer|cuter|cent(?:er|r)ed|responsive|mobile friendly|full ?screen|transparent|\\d+ ?px|colorful
    grosser|kleiner|schneller|langsamer|dunkler|heller|schwerer|leichter|blau|rot|grun|gelb
    mas (?:grandes?|pequen[oa]s?|rapid[oa]|lent[oa]|oscur[oa]|dificil|facil)|azul|rojo|verde
    plus (?:grand|petit|rapide|lent|sombre)e?s?|bleu|rouge|vert|maior(?:es)?|menor|mais rapido
""")
_NOT_A_TITLE = f"(?:{JOINER}|same|wrong|whole|next|last|new|other|is|was|a|the)"
NAMED_PAGE = Phrases(f"""
    _file_|homepage|(?:home|front|index|landing) page(?! for)
    {THE} (?:(?!{_NOT_A_TITLE} )\\w+ ){{1,3}}(?!app|site|website){PAGE}(?! (?:night|plan|console))
    (?:the|in|on|to) {CLASSIC}(?! (?:game )?(?:clone|but))
    {THE} (?:pagina|juego|jeu|jogo|page) (?:de|del|du|d[ao]) \\w+
    {THE} \\w{{3,20}}(?:seite|spiel|rechner)|im (?:\\w+ )?\\w{{0,20}}spiel
""")
SOME_PAGE = Phrases(f"{NAMED_PAGE}|_url_|{THE} (?:(?!{JOINER} )\\w+ ){{0,3}}{PAGE}|existing")
# Unlike "the Lakers game", these can only be on the site.
OUR_PAGE = Phrases(f"""
    our (?:pages|games|files)|_file_|homepage
    (?:the|that|my) (?:(?!{_NOT_A_TITLE} )\\w+ ){{1,3}}page|our (?:\\w+ ){{0,3}}{PAGE}
    (?:on|in) (?:the|our) (?:site|repo|arcade)|featured (?:section|collection)|in (?:src|featured)
    (?:the|that) page (?:with|about|for)
    (?:enlace|link) (?:del|de la|zum|zur|to the) (?:\\w+ ){{0,3}}{PAGE}
""")
IT = Phrases("it|that|this|them|those|everything|es|das|ihn|lo|ca|isso")
ONTO_IT = Phrases("(?:to|in|on|for|into) (?:it|that|this)(?! (?:week|month|year))")

# Asking for a new page.

MAKE = Phrases("""
    make|build|create|generate|code(?: up)?|develop|design|program|(?:whip|cook|knock|spin) up
    (?:put|throw) together|baue?|erstelle?|mache?|programmiere?|crea(?:me|r)?|haz(?:me)?
    hacer(?:me)?
    construye|genera|disena|cree[rz]?|fais|faire|construis|cri[ae]|criar|faz|faca|fazer
""")
FOR_ME = Phrases("me|us|mir|uns|moi|nous|please|mal|doch|pra mim")
WISH = Phrases("""
    write|tell|give|publish|do|draw|(?:i|we) (?:want|need|would (?:like|love))|need|id (?:like|love)
    how about|what about|(?:can|could|may) (?:i|we) (?:get|have)|get|have|any chance of|set up
    compile|prepare|produce|run|schreibe?|ich (?:brauche|will|mochte|hatte gerne?)|escribe(?:me)?
    quiero|necesito|ecris|je (?:veux|voudrais)|quero|preciso de
""")
_ONE = f"(?:{FOR_ME} ){{0,3}}{A} (?:(?!{JOINER} )\\w+ ){{0,5}}"
# The page has to be what is made: "a snake game", not "a game plan" or "a joke about my game".
NEW_PAGE = Phrases(f"{MAKE} {_ONE}(?:{PAGE}|{CLASSIC}|{WIDGET})(?:$| {JOINER})")
_ONLY_A_PAGE = Phrases("(?:web ?)?page|pagina|seite|generator|tracker|countdown")
# "I need a game" or "an app" may be after a recommendation.
WANTED_PAGE = Phrases(f"""
    (?!have|get|tell|run){WISH} {_ONE}{_ONLY_A_PAGE}(?:$| {JOINER})
    (?!have|get|tell|run){WISH} {_ONE}(?:game|spiel|juego) (?:where|in which|wo|donde)
""")
ONTO_NEW_PAGE = Phrases(f"""
    (?:into|on|onto|as) (?:a|its own) (?:new |separate )?(?:web ?)?(?:page|site)(?:$| {JOINER})
""")
AFRESH = Phrases(f"""
    (?<!no )(?<!start a )(?:its own|separate|new|brand new) (?:{PAGE}|one)|sequel|from scratch
    (?:into|on|as) an? (?:\\w+ ){{0,2}}(?:{PAGE}|chart|timeline)
""")

# Asking for a change.

CHANGE = Phrases("""
    change(?! (?:of|is|was))|edit|update(?! (?:me|us|on))|rename|remove|delete|add(?! (?:me|up))
    replace|move(?! on)|swap|switch|set|put|turn|make(?! (?:sure|sense|me|up|yourself))|rewrite|redo
    give(?! (?:me|us))|get rid of|take (?:\\w+ ){0,4}(?:out|off|away|down)|drop|hide|increase
    decrease|reduce|lower|raise|stick|nudge|push the|shuffle|reorder|rearrange|call (?:it|the)|match
    feature|unfeature|toughen|soften|widen|reword|revamp|overhaul|extend|expand|include|lose the
    bump|(?:speed|slow|tone|clean|spice) (?:\\w+ ){0,3}(?:up|down)|cent(?:er|re)|align|resize|shrink
    enlarge|restyle|redesign|recolor|retitle|rework|tweak|adjust|improve|polish|translate|shorten
    simplify|darken|lighten|brighten|zoom|insert|use|double|cut|trim|mute|disable|enable|sort|apply
    (?:ver)?andere?|mache?|fuge?|entferne?|losche?|ersetze?|benenne?|verschiebe?|setze?|tausche?
    (?:cambia|quita|borra|elimina|anade|agrega|renombra|reemplaza|edita|actualiza)r?(?:l[oae])?
    (?:pon|haz)(?:l[oae])?|mueve|ajoute|supprime|enleve|remplace|renomme|modifie|mets|rends
    mud[ae]|adicion[ae]|remova|apag(?:a|ue)|tro(?:ca|que)|coloc[ae]|deix[ae]|tir[ae]|aument[ae]
""")
# These seldom open a sentence that is not an order to alter something.
ALTER = Phrases("""
    (?:add|remove|change|replace|rename|swap|get rid of|delete) (?:the|an?|some|more|all|another)
    (?:add|change|rename) (?:\\w+ ){1,4}to
    make (?:it|them|the \\w+) (?:more|less|look|a (?:bit|little))
""")
# These are at least as common away from the site: "drop the ball", "set a timer".
LOOSE_VERB = Phrases("""
    (?:use|drop|stick|double|call|match|set|turn|give|cut|raise|lose|put|take|move|switch)(?! it)
""")
PLACING = Phrases("(?:in|into|on|onto|from|off|out of|to) (?:_file_|the|featured)")
RESEMBLE = Phrases(
    "follow|match|mirror|resemble|(?:look|feel) (?:more )?like|(?:use|have) the same"
)
# "Make snake faster" and "make pong follow snake's design" name a page without "the".
REMAKE = Phrases(
    f"make (?!(?:{FOR_ME} )?{A} |me )(?:(?!{JOINER} )\\w+ ){{1,4}}(?:{RESEMBLE}|{LOOK}$)"
)
TWEAK = Phrases(
    f"(?:in|a (?:bit|little|tad)|even|slightly|etwas|noch|un poco) {LOOK}|{LOOK} please"
)
DEMAND = Phrases("should (?:say|read|show|be called)|needs to (?:say|show)")
# After one of these, a page that is named is the subject of an answer, not the thing to alter.
NO_ALTERATION = Phrases("""
    (?:make|give|put|drop|use)(?: \\w+){0,3} (?:link|url|list|summary|note|try|go|look)$
    (?:give|drop|put) (?:\\w+ ){0,2}(?:link|url|list|summary|rating|review)
    (?:in|into) (?:the )?chat
    (?:change|edit|update|use|switch|move) (?:of|looks?|works?|worked|went|seems|made|you)|check
    inspiration|for me to|my day|bookmarks?|opinion|thoughts|as an example|explain|tell me
""")
PREFERENCE = Phrases("""
    should(?:nt)? (?:be|have|say|show|use|look|match)|needs? (?:to be|more|an?|some)|could use|too
    instead|a bit|a little|more|less|fewer|i want|id (?:like|prefer)|same for|mehr|zu|mas|menos
""")

# Reporting a fault.

REPAIR = Phrases("""
    fix(?! (?:me|us|is|was|your|worked|works|looks))|debug|repair|unbreak|reparier\\w*|behebe?|fixe
    korrigiere?|(?:arregla|repara|corrige|soluciona)r?(?:l[oa])?|repare|consert[ae]|arrum[ae]
    corrija
""")
_FUNCTION = Phrases("""
    (?:work|load|respond|start(?! a)|open|show|play|render|appear|register)(?:ing)?
    (?:reset|scroll|jump|count)(?:t?ing)?
    (?:mov|sav|updat|chang|clos|paus)(?:e|ing)|do(?:ing)? anything|fit|help|fix(?:ed)?|add up
    line up
    (?:spawn|submit|restart|click|display|react|fire|shoot|turn|print)(?:t?ing)?|go (?:up|away)
    let me
""")
FAILURE = Phrases(f"""
    (?:doesnt|dont|didnt|isnt|arent|wont|not|never|stopped|aint) (?:even |really )?{_FUNCTION}
    broken|(?:it|you|that|game|page|_file_) (?:just )?broke
    busted|borked|bugg(?:ed|y)|crash(?:es|ed|ing)?|freez(?:es|ing)|froze(?:n)?|unresponsive
    glitch(?:es|ed|y|ing)|(?:blank|black|white) (?:screen|page)|(?:is|its|goes|just|all) blank|nan
    undefined|404s?|(?:type|reference|syntax) ?error|uncaught|nothing (?:happens|loads|shows)
    (?:does|do) nothing|no (?:sound|audio)|unplayable|cut off|overlap(?:s|ping)|off ?screen
    (?:geht|funktioniert|funktionieren|ladt|klappt|reagiert|startet) (?:\\w+ ){{0,4}}nicht|kaputt
    stuck (?:on|at) (?:the )?(?:load|start|title|0|zero)\\w*|(?:thats|its|theres|has) a bug
    (?:go|goes|fall|falls|pass|passes|clips?) (?:straight |right )?through|go(?:es)? nowhere
    no hace nada
    bleibt (?:\\w+ )?(?:weiss|leer|schwarz|hangen)|passiert nichts|se queda (?:cargando|en blanco)
    sturzt|hangt|no (?:funcionan?|carga|responden?|sirve|abre|anda|suena)|rot[oa]
    se (?:congela|traba)
    (?:marche|fonctionne|charge)(?:nt)? (?:toujours )?(?:pas|plus)|casse|plante
    nao (?:funcionam?|carrega|abre)|quebrad[oa]|travou|trava
""")
TROUBLE = Phrases("""
    bugs?|errors?|wrong|stuck|lag(?:s|gy|ging)?|missing|gone|disappear\\w*|vanish\\w*|invisible|cant
    instantly|flicker\\w*|twice|negative|on top of each other|through (?:the )?walls?|messed up
    weird|keeps|wont
    nope|dont|always|nunca|nicht|immer|no se|ne|nao
    doesnt|isnt|never|still|worse|typo|fehler|falsch|immer noch|sigue|todavia|toujours|ainda
""")
UNCHANGED = Phrases("""
    nothing(?:s| has| was| got| is)? (?:changed|different|happened)|no difference
    no changes?(?! (?:, )?(?:please|needed|thanks|for now|yet|to|today))
    (?:still|looks?|its|is) (?:exactly |just )?the same|same (?:as before|problem|issue|bug|error)
    (?:didnt|did not|hasnt|has not|havent) (?:\\w+ )?(?:changed?|do|updated?)(?: anything)?
    (?:dont|cant) see (?:any|the|a) (?:changes?|difference)|still (?:there|not|no|nothing|\\w+nt)
    try (?:it |that )?again|unchanged|nichts (?:\\w+ ){0,2}(?:geandert|verandert|passiert)
    still (?:see |shows? |has )?the old|(?:there isnt|theres not) one|(?:made it|even|its) worse
    (?:immer noch|noch immer) (?:das )?(?:gleiche?|so|nicht)|(?:sigue|esta|continua) igual
    no (?:cambio|ha cambiado|mudou)|sigue sin|rien na change|toujours pareil|nada mudou|nao mudou
""")
COMPLAINT_PADDING = Phrases(f"""
    {IT}|its|thats|the|is|are|a|i|you|still|now|again|at all|all|just|only|nope|no|and|but|either
    were made|was made|looks?|get|see|got|there|here|page|game|totally|completely|literally|same
    on (?:my )?(?:phone|mobile|iphone|android)|anything|as before|to me|hat sich|ist|immer noch|nada
    even|more|on my end|clicking|pressing|start|forever|geht|work(?:ing)?
    sieht|aus|todavia|aun|sigue|funcionar|ne|ainda
""")
RESOLVED = Phrases("""
    any ?more|no longer|used to|was (?:broken|buggy|crashing)|works|(?<!not )(?<!isnt )fixed|fixing
    (?:not|isnt|aint|nothings?|never|doesnt|didnt) (?:is |even )?(?:broken?|crash\\w*|freez\\w+)
    fine|all good|my (?:bad|fault|end)|on purpose|love|glad|funny|hilarious|keep it
    no (?:bugs|errors)
    needed|necessary|perfect|great|good|thanks|remember when|(?:i am|im) broke
    broke (?:my|up|the record)
""")

# Asking about the site.

INVENTORY = Phrases("""
    (?:what|which|how many|any|(?:all|of)(?: the| our| my)?) (?:\\w+ )?(?:pages|games|files)
    (?:which|what) (?:page|file)|(?:page|game|file) list|inventory|site ?map|collections?
    (?:on|in) (?:the|our) (?:site|repo|arcade)|(?:welche|viele|alle) (?:seiten|spiele|dateien)
    (?:que|cuant[oa]s|los|las) (?:juegos|paginas)|(?:quel(?:le)?s|combien de) (?:jeux|pages)
    (?:quais|quant[oa]s) (?:jogos|paginas)
""")
OURS = Phrases("""
    (?:do|have|did) we|we have|we got|are there|exists?|so far|site|repo|arcade
    have you (?:made|built)
    our|use|uses|has|gibt es|haben wir|hay|tenemos|temos|existem|y a t il
""")
SHOW = Phrases("""
    list|show|print|dump|read|open|display|describe|summari[sz]e|explain|count|send|link|url|check
    paste|quote|tell me|give me|remind me|look at|compare|zeige?|liste|erklare?|muestra(?:me)?|lista
    dame|pasame
    explica(?:me)?|montre|mostr[ae]|manda
""")
WHEREABOUTS = Phrases("""
    link|url|address|enlace|lien|live|online yet|up yet|deployed|published
    can i (?:see|play|find) it
""")
PAST_WORK = Phrases("""
    (?:what|which \\w+) (?:exactly )?(?:did|have) you (?:just )?(?:change|do|edit|add|fix|touch)\\w*
    (?:what|which|how many) (?:\\w+ ){1,2}did you (?:end up )?(?:us|put|add|pick|cho|includ)\\w*
    what changed|was hast du geandert|que (?:cambiaste|has cambiado)
""")
EARLIER_PAGE = Phrases("""
    (?:did|have) (?:you|we) (?:ever |already )?(?:make|made|build|built)
    do we (?:still |already )?have
""")
OPINION = Phrases("""
    think|you like|favou?rite|best|should|would|could|can|fun|good|recommend|why|warum|wieso|por que
    if
""")

"""The phrases of conversation: courtesy, questions, doubt, and requests that change no page.

All are spelled as `normalise` leaves them.
"""

from services.router.wording.phrases import Phrases

# Courtesy.

NAME = Phrases("""
    doc|sportello|bot|man|dude|buddy|bud|bro|mate|friend|pal|boss|chief|everyone|everybody
    yall|guys|folks|amigos?|tio|leute|alter|zusammen|a todos|pessoal|tout le monde
""")
GREETING = Phrases("""
    h+e+y+a*|h+i+|hiya|hel+o+|y+o+|howdy|sup+|wh?a[sz]+up|ahoy|greetings|gm|gn|g?day to you
    (?:hey|hi|hello) (?:there|all|again)|(?:good ?)?(?:mornin[g]?|afternoon|evening|night|nite)
    whats (?:up|good|new|happening)$|whats up|how (?:are you|you doing|is it going|have you been)
    how are you doing|hows (?:it going|life|your day|things)(?: going)?|(?:are )?you there$
    hola+|buenas(?: tardes| noches)?|buenos dias|que (?:tal|onda)|como (?:estas|va|andas|vai)
    hallo+|moin|servus|guten? (?:morgen|tag|abend|nacht)|wie gehts?(?: es)?(?: dir)?|na$
    salut|bon(?:jour|soir)|coucou|bonne nuit|ca va|oi+|ola|bom dia|boa (?:tarde|noite)|tudo bem
    (?:good)?bye+|see you(?: later| tomorrow| soon| around)?|cya|later$|brb|ttyl|take care|ciao
    happy \\w+day|alles (?:fit|gut)(?: bei dir)?|long time no see|im back|sleep well|nighty night
    tschuss|bis (?:morgen|spater|dann|bald)|adios|hasta (?:luego|manana)|a plus|tchau
""")
THANKS = Phrases("""
    (?:many )?thanks?(?: you)?(?: (?:so|very) much| a (?:lot|ton|bunch|million)| again)?|cheers
    (?:much |i )?appreciated?(?: it| you)?|(?:muchas |mil )?gracias|(?:muito )?obrigad[oa]|valeu
    danke(?: ?schon| dir| sehr)?|vielen dank|merci(?: beaucoup| bien)?
""")
LAUGHTER = Phrases("lo+l+|lmf?ao+|rofl|a?(?:h[ae]){2,40}h?|(?:ja){2,40}j?|kk|mdr|xd|omg|wow+|whoa")
GOOD = Phrases("""
    nice+|coo+l|great|awesome|perfect|amazing|beautiful|gorgeous|brilliant|excellent|lovely|good
    sweet|sick|dope|fire|neat|rad|fantastic|wonderful|cute|hilarious|(?:much|way|so much) better
    adorable|incredible|stunning|epic|a star|lifesaver|spot on|(?:exactly|just) what i wanted|yay
    the best|legend|genius|goat|super|toll|klasse|geil|prima|perfekt|gut|genial|perfecto
    increible|buenisimo|parfait|magnifique|perfeito|otimo|legal
""")
PRAISE = Phrases(f"""
    {GOOD} (?:job|work|one|stuff|bot)|well done|nailed it|you rock|gg|me encanta|jadore|adorei
    (?:i )?love (?:it|this|that|you)|(?:it |that )?works(?: now| great| perfectly)|{GOOD}
""")
ASSENT = Phrases("""
    yes+|yeah+|yea|yep|yup|sure|ja|si|oui|sim|claro|dale|do it|go ahead|go for it|confirm(?:ed)?
    approved?|lgtm|send it|mach (?:das|es)|adelante|hazlo|vas y|pode
""")
ACKNOWLEDGEMENT = Phrases("""
    ok+|okay+|k|alright|got it|gotcha|i see|(?:that )?makes sense|fair enough|no worries|np|vale
    oh+|ah+|hm+|um+|alles klar|daccord
""")
# Words that say nothing beside a greeting or a compliment, but prove nothing alone.
PADDING = Phrases("""
    thats?|this|its?|is|was|are|youre|you|looks?|so|really|very|just|now|a|all|and|too|absolutely
    for (?:that|this|everything|the help|your help|helping)|today|again|yeah|yes|sieht|aus|das|ist
    sehr|muy|quedo|esta|cest|ficou|muito
""")
SOCIAL = Phrases(f"{GREETING}|{THANKS}|{LAUGHTER}|{PRAISE}|{ACKNOWLEDGEMENT}|{NAME}")
BANTER = Phrases("""
    (?:tell|give) (?:me|us) (?:a|another) (?:\\w+ )?(?:joke|fun fact|riddle|pun)
    (?:who|what) are you$|who (?:made|built|created) you$|whats your (?:name|favou?rite)
    are you (?:an? )?(?:real|human|alive|bot|robot|ai|awake|sentient)|what can you do$
    cuentame un chiste|erzahl (?:mir )?(?:mal )?(?:einen|nen) witz|quien eres|wer bist du
""")

# What stands around a request.

POLITE = Phrases("""
    (?:can|could|will|would) (?:you|we)(?: mind)?|i(?: want| need|d like| would like) you to
    (?:kannst|konntest) du|(?:me )?(?:puedes|podrias)|(?:peux|pourrais) tu|tu peux|(?:voce )?pode
""")
LEAD_IN = Phrases(f"""
    {POLITE}|{GREETING}|{THANKS}|{LAUGHTER}|{ACKNOWLEDGEMENT}|{NAME}
    (?:nice|cool|great|perfect|awesome)(?! (?:fix|edit|change|update|design|push|commit|undo|work))
    please|por favor|sil te plait|now|so|just|also|and|then|but|next|actually|maybe|quickly|kindly
    lets|go ahead and|ugh|ey|oye|jetzt|nun|und|ahora|y|maintenant|agora|when you get a sec
""")
TAIL = Phrases(f"{NAME}|{THANKS}|please|por favor|right now|now|for me|then|mal|jetzt|ahora|ya")

# Questions and doubt.

QUESTION = Phrases("""
    wh(?:at|ere|o|en|y)s?|which|hows?|is|are|was|were|does|did|has|should|shall|would|could|can
    (?:do|have|will) (?:you|we|i|they|the|any|all)|am i|isnt there|any(?:thing)?|a que hora
    wie(?:so|viele)?|wo|wann|wer|warum|welche[nrsm]?|gibt(?:s| es)|ist|sind|hast du|haben wir
    que|cual(?:es)?|cuant[oa]s?|donde|cuando|quien|como|por que|hay|quel(?:le)?s?|combien|ou est
    comment|pourquoi|est ce|cest quoi|qua(?:l|is)|quant[oa]s|onde|cade|o que
""")
SUGGESTION = Phrases("(?:how|what) about|what if|why not|why dont (?:you|we)|any chance")
AGAIN = Phrases("(?:try|do|run) (?:\\w+ ){0,6}again|retry")
REFUSAL = Phrases("""
    (?:dont|do not|never|didnt|not) (?:\\w+ ){0,3}(?:touch|chang|edit|fix|mak|build|delet|remov)\\w*
    (?:dont|do not)(?:$| [.,;:!?]| (?:actually|really|do|bother|worry|mind|care|dare|you|want|mean))
    (?:change|touch|edit|fix|add|remove|delete|make|do) (?:absolutely )?(?:nothing|no)|as (?:it )?is
    not$|not(?= [.!])|no way|ill (?:do|fix|handle)|myself
    (?:dont|do not) (?:need (?:it|that|you)|run)
    no (?:edits?|changes?(?! were| was|$)|need)|without (?:changing|editing|touching)|leave it
    not (?:yet|now|right now|today|really|asking)|never mind|scratch that|forget (?:it|that)
    actually no|no wait|wait|hold (?:on|off)|nah|or not|ignore|no rush
    nichts? (?:\\w+ )?(?:ver)?andern|ander\\w? nichts|(?:lieber|doch|noch) nicht
    no (?:lo |la )?toques
    no (?:lo |la )?(?:cambies|hagas|borres|arregles)|mejor no|ne \\w+ (?:rien|pas)$
    nao (?:mude|mexa)
""")
MUSING = Phrases("""
    jk|kidding|joking|sarcasm|some ?day|one day|later|eventually|hypothetical(?:ly)?|in theory
    theoretically|imagine|suppose|pretend|wonder(?:ing)?|curious|just (?:asking|saying|tell me)|fyi
    if (?:i|we|someone|somebody|it|you (?:had|were))|what if|(?:what|how|that|it) would|would it
    (?<!please )would you(?! please| mind)
    or (?:only|just|is|are|do|does|can|cant|would|should|will)
    (?:is|was) (?:what|how|all|a thing|my|the kind)|anything$|you (?:even|ever)|in general|yourself
    as if|said no one|in your dreams|(?:bet|doubt) you|for example|in your head|no tienes que
    nur spass|irgendwann|es broma|algun dia|je rigole|brincadeira
""")
HEARSAY = Phrases("""
    (?<!you )(?<!i )(?:said|told)|asked|typed|wrote|quote|(?:was|were|hes|shes) like
    (?:he|she|they|who) (?:says?|goes)
    (?:the|this|that|other) bot|he|him|sagte?|gesagt|meinte|dijo|a dit|disse
""")
DAILY_LIFE = Phrases("""
    (?:mon|tues|wednes|thurs|fri|satur|sun)day|tonight|tomorrow|weekend|next week|last night|dinner
    lunch|breakfast|coffee|sandwich|meeting|kitchen|sink|fridge|tv|wifi|printer|oven
    my (?:life|room|car|bike|hair|mind|mood|sleep)|attitude|subject|steam|xbox|playstation|discord
    netflix|youtube|spotify
    instagram|bank(?:ing)?|my (?:essay|resume|cv|homework|book|boss|landlord)|at work|irl
""")

# Search and research.

LOOK_UP = Phrases("""
    search(?! (?:bar|box|field|button|is|isnt|doesnt|results?|party))|web ?search
    look (?:it |that )?up(?! (?:to|at))|(?:quick )?lookup|find out|whats the latest (?:on|with)
    google(?! (?:is|has|was|just|maps|docs))|(?:do|run) a (?:quick )?(?:web )?search|check online
    (?:such|schau)e? (?:\\w+ ){0,2}(?:nach|im (?:internet|netz|web)|online)|googlea?|busca(?:me|r)?
    (?:re)?cherche|pesquisa|pesquise|procur[ae]
""")
FIND = Phrases("find|dig up|look (?:for|into)|check|suche?|finde|encuentra|trouve")
THE_WEB = Phrases("online|the (?:web|internet)|internet|im netz|en la web")
CURRENT_AFFAIRS = Phrases("""
    weather|forecast|going to (?:rain|snow)|will it (?:rain|snow)|news|headlines|exchange rate
    (?:current|latest|todays) (?:\\w+ ){0,2}(?:prices?|version|release|scores?|results?)
    (?:stock|share|bitcoin|gas) prices?|price of|who won|wetter|nachrichten|noticias|clima|meteo
    que tiempo|previsao|for sale|near me|(?:euro|dollar|yen|pound|usd|eur)s? (?:\\w+ ){0,2}rate
    is (?!it|th|my)\\w+ down|(?:opening|store) hours|release date|flights? (?:to|from)|showtimes
""")
TIMELY = Phrases("""
    latest|newest|current(?:ly)?|right now|today|tonight|tomorrow|this (?:week|weekend|month|year)
    last night|yesterday|near me|release date|come out|coming out|cheap(?:est)?|tickets?|flights?
    prices?|costs?|open(?:ing)? hours|reviews?|20[23]\\d|aktuell\\w*|heute|morgen|kostet|hoy|manana
    near|nearby|score of|is \\w+ (?:still )?open|what time (?:does|is the)|when (?:is|does) the next
    cuesta|precio|aujourdhui|demain|hoje|amanha
""")
FOLLOW_UP = Phrases("""
    (?:what|how) about (?:in|near|for)|any (?:\\w+er|other|more)|(?:dig up|find|search) more
""")
MORE = Phrases("""
    more|(?:what|how) about|(?:first|second|third|last|other) (?:one|result|link)|others?|cheaper
    any(?:thing)?|same|sources?|mehr|mas|plus|mais
""")
INVESTIGATE = Phrases("""
    (?:deep )?research(?! (?:is|was|shows?|says?|suggests?|has|takes|papers?))|investigate
    deep ?dive
    (?:survey|review|synthesi[sz]e) the (?:\\w+ )?(?:literature|research|evidence|studies)
    dig (?:deep|into)|go (?:\\w+ )?deep(?:er)?|recherchiere?|untersuche|investiga(?:r)?|investigue
""")
STUDY = Phrases("""
    deep ?dive|(?:deep|some|thorough|proper|full) research|lit(?:erature)? (?:review|survey)
    research (?:report|paper|brief)|annotated bibliography|systematic review|white ?paper
    (?:sourced|cited|in depth|comprehensive|thorough|detailed) (?:\\w+ )?(?:report|analysis|review)
    (?:long|full|proper|sourced) (?:write ?up|report)|dossier|informe (?:\\w+ )?con fuentes
    literatur\\w+|investigacion|revision (?:bibliografica|de (?:la )?literatura)
    recherche approfondie
    revue de litterature|pesquisa (?:aprofundada|profunda)|(?:ausfuhrliche|grundliche|tiefe)n? \\w+
""")
RIGOUR = Phrases("""
    sources|sourced|citations?|cited?|references|bibliography|peer reviewed|apa|mla|in depth|deeply
    thorough(?:ly)?|comprehensive(?:ly)?|properly|academic|scholarly|full report|quellen\\w*
    footnotes|refs|studies|literature|in (?:great )?detail|extensive(?:ly)?|exhaustive(?:ly)?
    ausfuhrlich\\w*|grundlich\\w*|fuentes|a fondo|en profundidad|approfondie?|fontes|a fundo
""")

# Choosing a model.

MODEL_NAME = Phrases("""
    (?:kimi|deepseek|qwen|minimax|glm|(?:chat)?gpt|claude|sonnet|opus|haiku|gemini|gemma|grok)\\d*
    llama|mistral|mimo
""")
MODEL = Phrases("models?|llm|modell|modelo|modele")
SWITCH = Phrases("""
    switch|change|set|use|swap|try|go (?:back|with)|run|put|pick|flip|wechs(?:le|el)|stell|nimm
    (?:be)?nutze?|verwende|schalte?|cambia(?:r|te)?|usa|use|pon|passe|utilise|mud[ae]|tro(?:ca|que)
""")
SWITCH_PADDING = Phrases("""
    the|your|to|over|back|it|us|a|ai|on|from|for|now|instead|default|different|another|using|a bit
    ab|jetzt|als|as|while|brain|one|this|with|now on|again|mal|en|con|como
    cheaper|faster|smarter|better|pro|flash|mini|[kvmr]?\\d+\\w?|das|zu|auf|um|el|al|de|le|o|para
    pro
""")

# Stories and lessons.

STORY = Phrases("""
    story|stories|tale|saga|poem|novel|adventure|mystery|fan ?fic|fiction|song|script|chapter|noir
    verses?|stanzas?|haiku|limerick|ballad|fable|paragraph|sentence|screenplay|role ?play|marchen
    \\w*geschichte|krimi|gedicht|historia|cuento|poema|histoire|conto
""")
COMPOSE = Phrases("write|writing|make up|tell|invent|schreib\\w*|erfind\\w+|escr[ie]\\w+|ecri\\w+")
JOINTLY = Phrases("""
    together|with (?:me|you)|back and forth|collab\\w*|zusammen|gemeinsam|junt[oa]s|conmigo|comigo
    entre los dos|ensemble|avec moi|you (?:start|go first)|ill (?:start|go first)|me first
    you and me
""")
BY_TURNS = Phrases("""
    tak(?:e|ing) turns|alternat(?:e|ing)|trad(?:e|ing) (?:off|lines|paragraphs|verses)|round robin
    (?:line|sentence|paragraph|word) (?:each|at a time)|abwechselnd|por turnos|a tour de role
""")
COWRITE = Phrases("""
    co ?(?:write|author)|exquisite corpse
    (?:i|ill|you) (?:do|write|add|say) (?:a|one) \\w+ (?:, )?(?:and |then ){0,2}(?:you|i|ill)
""")
NEXT_TURN = Phrases("""
    (?:its )?(?:your|my) (?:turn|go|move)|continue|keep (?:going|writing)|go on|carry on|over to you
    (?:(?:write|add|do) the )?next (?:part|bit|chapter|line)|what happens next|then what|weiter
    du bist dran|te toca|tu turno|sigue$|continua|a toi|sua vez
""")
TEACH = Phrases("""
    (?:teach|tutor|coach|mentor|quiz|drill) (?:me|us)|(?:walk|guide|talk) me through
    be my (?:\\w+ )?(?:tutor|teacher|coach)
    help me (?:learn|understand|practi[cs]e|study)
    i(?: want|d like| would like) to (?:learn|understand)
    bring mir (?:\\w+ ){0,8}bei|beibringen|ensena(?:r)?me|apprends moi|me ensin[ae]|ensina me
    quiero aprender|ich (?:will|mochte) (?:\\w+ ){1,6}lernen|(?:give me a|next) lesson
""")
LEARNING = Phrases("""
    im (?:learning|new to|a beginner)|trying to learn|step by step|one step at a time|paso a paso
    (?:do|write|fix|build|figure) (?:\\w+ ){1,3}myself|hints? only|(?:only|me|a) hints?|exercises?
    beginner|newbie|so i (?:can )?(?:learn|understand)|dont (?:write|do|fix) it for me|anfanger\\w*
    dont (?:just )?(?:give|tell) me the answer|schritt fur schritt|pas a pas|passo a passo
""")
PROGRAMMING = Phrases("""
    javascript|js|css|html|python|code|coding|program\\w*|functions?|loops?|arrays?|variables?|dom
    flexbox|grid|canvas|regex|recursion|closures?|promises|async|handlers?|listeners?|git|sql|works?
""")
PERSONAL = Phrases("you|your|youre|we|my|i|im|du|dein\\w*|ich|tu|eres|voce")

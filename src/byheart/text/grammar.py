"""The closed classes of English that tell how a word is being used."""

INDEFINITE = frozenset("a an some any each every another no several many few more such one two three".split())
DEFINITE = frozenset("the my our this that".split())
DETERMINERS = INDEFINITE | DEFINITE | frozenset("your his her its their these those which whose both".split())
PREPOSITIONS = frozenset(
    """about across after against at before behind between by during for from in inside into like of off on
    onto out over per re since than through to under until up versus via vs with within without""".split()
)
AUXILIARIES = frozenset(
    """am are be been being can could did do does had has have is may might must shall should was were will
    would can't won't isn't wasn't doesn't didn't hasn't don't aren't""".split()
)
PRONOUNS = frozenset("i you we they he she it me us them i'll we'll i'd let's lets".split())
QUESTION_WORDS = frozenset("what when where who why how what's where's who's how's whats hows wheres".split())
CONJUNCTIONS = frozenset(
    "and or but so if because while whether though although then unless once as nor".split()
)
ADVERBS = frozenset(
    """again ago already also always anyway ever exactly first here instead just last later lately never next
    not now ok okay only please pls really recently still there today tomorrow tonight too yesterday yet
    btw hey hi yes yeah hmm actually currently""".split()
)
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | AUXILIARIES | PRONOUNS | QUESTION_WORDS | CONJUNCTIONS | ADVERBS

"""The small words of English that hold a statement together. `data/english.toml` describes each list."""

from statecheck.text.wordlists import listed, load


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


POSSESSIVES = listed("english", "possessives")
DEFINITE = POSSESSIVES | listed("english", "definite_determiners")
DETERMINERS = DEFINITE | listed("english", "indefinite_determiners")
PRONOUNS = listed("english", "pronouns")
PREPOSITIONS = listed("english", "prepositions")
NEGATIONS = listed("english", "negations")
BE = listed("english", "be")
HAVE = listed("english", "have")
DO = listed("english", "do")
ASSIGNMENTS = listed("english", "assignments")
QUOTES = words("\" '")
OPERATIONS: dict[str, str] = {
    word: symbol for symbol, spellings in load("english")["operations"].items() for word in spellings.split()
}
OPERATORS = frozenset(OPERATIONS)

COPULAS = BE | HAVE | ASSIGNMENTS | listed("english", "copulas")
CHANGES = listed("english", "changes")
ADVERBS = listed("english", "adverbs")
NEUTRAL = listed("english", "neutral_modifiers")
OWNERS = listed("english", "owners")
OPENERS = BE | HAVE | listed("english", "phrase_openers")
ENDINGS = listed("english", "phrase_endings") | {""}
FUNCTION_WORDS = (
    DETERMINERS | PRONOUNS | PREPOSITIONS | NEGATIONS | BE | HAVE | listed("english", "other_function_words")
)

# From the words before a number to how the true value must then compare.
RELATIONS: dict[tuple[str, ...], str] = {
    tuple(phrase.split()): relation
    for relation, phrases in load("english")["relations"].items()
    for phrase in phrases
}
OPPOSITE_RELATIONS = {"=": "!=", "about": "!about", ">": "<=", "<": ">=", ">=": "<", "<=": ">"}
RELATIVE = listed("english", "relative")

YES = listed("english", "yes")
NO = listed("english", "no")

SYNONYMS: dict[str, list[str]] = load("english")["key_synonyms"]

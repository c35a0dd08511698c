"""The small words of English that hold a statement together."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


POSSESSIVES = words("your my our his her their its")
DEFINITE = POSSESSIVES | words("the this that these those both")
DETERMINERS = DEFINITE | words("a an any")
PRONOUNS = words("it this that you they he she which both these those")
PREPOSITIONS = words("of for on in at from to with under into inside within across via")
NEGATIONS = words("not no never neither nor without non ≠")
BE = words("is are am was were be been 's")
HAVE = words("has have had got")
ASSIGNMENTS = words(": = → ← ≈")
QUOTES = words("\" '")
OPERATORS = words("+ - × x / ÷ % mod plus minus times")

# Verbs that join a name to its present value.
COPULAS = (
    BE
    | HAVE
    | ASSIGNMENTS
    | words(
        """equals equal holds hold holding contains contain containing includes include including stands
        stand sits sit sitting seated stays stay stayed remains remain remained becomes become became
        comes come totals totaling totalling amounts reads shows show showing displays display ends end
        ended reached reaches carries carry carrying owns own occupies lives located painted marked
        listed scheduled set assigned belongs < > ≤ ≥ ≠"""
    )
)
# Verbs that do so before "to": "rose to 5".
CHANGES = words(
    """changed updated moved went gone rose risen fell fallen dropped increased decreased reduced raised
    lowered grew grown jumped switched reset adjusted brought bumped moves goes changes back"""
)
# Words that leave the meaning of a statement as it is.
ADVERBS = words(
    """now currently still already just only exactly precisely actually indeed also again presently
    finally successfully definitely officially today right up out down all both each respectively yet
    longer therefore thus then instead simply fully confirmed as value"""
)
# Words that may stand before a name without making it the name of something else.
NEUTRAL = words(
    """current final latest new updated present actual exact overall remaining available outstanding
    resulting existing full entire whole own correct recorded saved registered value values variable
    var number count amount total grand account id original previous old initial"""
)
# Whose a value is, when it is simply the user's: "the balance on your account".
OWNERS = words("account profile record records file system moment end time total you us me now hand")
# After these a new noun phrase begins.
OPENERS = (
    BE
    | HAVE
    | words(
        """, ; : ( ) [ { } - . ! | " ' and but so that then now because since while with where which also
        means meaning leaves leaving gives giving makes making shows see get gets therefore thus hence
        finally currently yes no okay ok well actually today answer result confirm sets set updated
        changed as and you"""
    )
)
# After these a noun phrase has ended.
ENDINGS = words(
    """. , : ; ! ) ( - and but so which left remaining available total altogether now currently right
    today overall"""
) | {""}
FUNCTION_WORDS = (
    DETERMINERS
    | PRONOUNS
    | PREPOSITIONS
    | NEGATIONS
    | BE
    | HAVE
    | words("i we me us and or but so if as do does did will would can may yes by per all than when what")
)

# What may stand just before a number, and how the true value must then compare.
RELATIONS: dict[tuple[str, ...], str] = {
    **{
        (word,): "about"
        for word in words("about around roughly approximately approx nearly almost ~ ≈ circa")
    },
    **{(word,): ">" for word in words("over above exceeds exceeding >")},
    **{(word,): "<" for word in words("under below <")},
    **{(word, "than"): ">" for word in words("more greater higher larger bigger")},
    **{(word, "than"): "<" for word in words("less fewer lower smaller")},
    ("at", "least"): ">=",
    ("at", "most"): "<=",
    ("close", "to"): "about",
    ("≥",): ">=",
    ("≤",): "<=",
}
OPPOSITE_RELATIONS = {"=": "!=", "about": "!about", ">": "<=", "<": ">=", ">=": "<", "<=": ">"}
# After a number, these make it a difference, a rate or a part, and not the value itself.
RELATIVE = words(
    """more less fewer higher lower greater larger smaller cheaper extra additional short away ago off
    times above below over under of than per apart ahead behind too later earlier other"""
)

YES = words(
    """yes true on enabled active included purchased added selected present set ✓ ✔ ✅ activated checked
    applied bought attached"""
)
NO = words("no false off disabled inactive none absent unset declined ✗ ✘ ❌ deactivated")

# Other words for common keys.
SYNONYMS: dict[str, tuple[str, ...]] = {
    "qty": ("quantity",),
    "quantity": ("qty",),
    "price": ("cost", "priced", "price tag"),
    "cost": ("price",),
    "total": ("total cost", "total price", "total amount", "total due"),
    "age": ("years old",),
    "hp": ("health", "hit points"),
    "health": ("hp", "hit points"),
    "dob": ("date of birth", "birthday", "born"),
    "email": ("email address", "e-mail"),
    "phone": ("phone number",),
    "temp": ("temperature",),
    "stock": ("in stock", "units in stock"),
    "arrival": ("arrives", "arriving", "lands"),
    "departure": ("departs", "departing", "leaves"),
    "delivery": ("arrives", "arriving"),
    "eta": ("arrives", "arriving"),
    "expiry": ("expires",),
    "expiration": ("expires",),
    "weight": ("weighs",),
    "owner": ("owned",),
    "assignee": ("assigned",),
    "zip": ("zip code", "postcode"),
}

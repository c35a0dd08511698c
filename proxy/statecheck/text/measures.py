"""Units, which tell "11 lbs" from a weight that is stored in kilograms. Nothing is converted."""

from statecheck.text.tokens import spellings, stem

# The units of each quantity are separated by commas; the ways to write one unit, by spaces.
_QUANTITIES = (
    "usd $ dollar cent, eur € euro, gbp £, jpy ¥, inr ₹",
    "kg kilogram kilo, g gram, lb lbs pound, oz ounce",
    "km kilometer kilometre, m meter metre, cm, mm, mile mi, ft feet foot, inch",
    "ms millisecond, second sec, minute min, hour, day, week, month, year",
    "c celsius, f fahrenheit",
    "kb, mb, gb, tb, byte",
)
_UNITS = {
    word: (quantity, unit)
    for quantity, units in enumerate(_QUANTITIES)
    for unit, spellings_of_unit in enumerate(units.split(", "))
    for word in spellings_of_unit.split()
}


def could_measure(key: str, unit: str) -> bool:
    """False if `key` ends in one unit, as `weight_kg` does, and `unit` is another of that quantity."""
    said = _UNITS.get(stem(unit))
    forms = (form for form in spellings(key) if len(form) > 1) if said else ()
    stored = next((_UNITS[form[-1]] for form in forms if form[-1] in _UNITS), None)
    return said is None or stored is None or stored[0] != said[0] or stored == said

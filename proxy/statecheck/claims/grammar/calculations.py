"""Sums that a reply writes out: "$40 + 2 × $5 = $50"."""

from dataclasses import dataclass
from decimal import Decimal

from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Clause
from statecheck.ruleset.expressions import Expression
from statecheck.state.values import UNKNOWN, is_number
from statecheck.text import english
from statecheck.text.wordlists import listed

_EQUALS = listed("grammar", "equals")
_MOST_TERMS = 40
_LONGEST_REMARK = 4  # words beside a term, as in "2 adult tickets"


@dataclass(frozen=True, slots=True)
class Calculation:
    first: int  # where its terms begin in the clause
    result: int | None  # the number after "="
    value: Decimal | None  # None where the wording leaves doubt
    is_money: bool


def find_calculations(clause: Clause) -> list[Calculation]:
    found: list[Calculation] = []
    index = clause.borrowed
    while index < len(clause.mentions):
        if clause.mentions[index].number is None:
            index += 1
            continue
        calculation, following = _read(clause, index)
        found += [calculation] if calculation else []
        index = max(following, index + 1)
    return found


def terms_of(clause: Clause, calculation: Calculation) -> list[Mention]:
    return [m for m in clause.mentions[calculation.first : calculation.result] if m.number is not None]


def _read(clause: Clause, first: int) -> tuple[Calculation | None, int]:
    mentions = clause.mentions
    while clause.word(first - 1) == "(":
        first -= 1
    formula: list[str] = []
    index, remark, plain, terms = first, 0, True, 0
    while index < len(mentions) and terms <= _MOST_TERMS and remark <= _LONGEST_REMARK:
        mention, word = mentions[index], mentions[index].word
        wants_term = not formula or formula[-1] in "+-*/%("
        if (number := mention.number) is not None:
            if not wants_term and mention.text[0] not in "+-":
                break
            formula.append(("" if wants_term else "+") + f"({number.data:f})")
            plain, remark, terms = plain and number.type != "percent", 0, terms + 1
        elif word == "(" and not wants_term:  # a remark in brackets
            index = next(
                (n for n in range(index, min(index + 12, len(mentions))) if clause.word(n) == ")"), -1
            )
            if index < 0:
                return None, first + 1
        elif _is_rate(clause, index):
            remark += 1
        elif word in "()" or (word in english.OPERATIONS and not wants_term):
            formula.append(english.OPERATIONS.get(word, word))
        elif word[0].isalnum() and word not in english.COPULAS and word not in ("and", "or"):
            remark += 1
            plain = plain and not wants_term
        else:
            break
        index += 1
    operators = {symbol for symbol in formula if symbol in "+-*/%"}
    is_score = operators <= {"/", "-"} and clause.word(index) not in _EQUALS  # "62/100", "12 - $5"
    if terms < 2 or is_score:
        return None, first + 1 + (clause.word(first) == "(")
    after = mentions[index + 1] if clause.word(index) in _EQUALS and index + 1 < len(mentions) else None
    is_money = any(mention.has("money") for mention in mentions[first:index])
    if after is None or after.number is None:
        return Calculation(first, None, None, is_money), index
    # In "2 × 3 = 6 + 1 = 7", the 6 may be a result or the first term of the same sum again.
    goes_on = clause.word(index + 2) in english.OPERATIONS and not _is_rate(clause, index + 2)
    value = _evaluate(formula) if plain and not goes_on and not _follows_operator(clause, first) else None
    return Calculation(first, index + 1, value, is_money), index + 1


def _is_rate(clause: Clause, index: int) -> bool:
    """The stroke of "$20/night"."""
    return clause.word(index) == "/" and clause.word(index + 1).isalpha()


def _follows_operator(clause: Clause, first: int) -> bool:
    return any(clause.word(first - back) in english.OPERATIONS for back in (1, 2, 3))


def _evaluate(formula: list[str]) -> Decimal | None:
    text = "".join(formula)
    surplus = text.count("(") - text.count(")")
    try:
        value = Expression(text + ")" * surplus)(lambda name: UNKNOWN)
    except ValueError:
        return None
    return Decimal(value) if is_number(value) else None

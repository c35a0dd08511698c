"""What a call makes doubtful, and which of a tagged value and a tool's is the older."""

from collections.abc import Iterator, Sequence

from statecheck.folding.results.calls import Call
from statecheck.state import paths
from statecheck.state.paths import Path
from statecheck.state.values import Json, Missing, is_number
from statecheck.text import naming
from statecheck.text.keywords import key_is, keywords


def leaves(value: Json, path: Path) -> Iterator[tuple[Path, Json]]:
    if isinstance(value, dict | list):
        for step, member in paths.members(value):
            yield from leaves(member, (*path, step))
    elif not isinstance(value, Missing):
        yield path, value


def changed_by(call: Call, named: Sequence[Path], root: Json, homes: Sequence[str]) -> Iterator[Path]:
    """`named` are the records that its arguments name, and `homes` the top-level keys that results have."""
    words = {
        word.root
        for name in (*call.purpose.nouns[1:], *call.arguments)
        for word in keywords(name)
        if not naming.is_identifier(name)
    }
    for place in named:
        for key, value in paths.members(paths.dig(root, place)):
            is_a_state = isinstance(value, bool) or key_is(key, "states")
            is_named = not words.isdisjoint(_roots(key)) and not key_is(key, "naming")
            if is_a_state or is_named or key_is(key, "running"):
                yield (*place, key)
    moves_money = any(is_number(value) and key_is(key, "money") for key, value in call.arguments.items())
    nouns = {word.root for noun in call.purpose.nouns for word in keywords(noun)}
    for home in homes:
        for path, value in _members(paths.dig(root, (home,)), (home,)):
            is_a_balance = moves_money and is_number(value) and key_is(path[-1], "running")
            if is_a_balance or (value == [] and not nouns.isdisjoint(_roots(path[-1]))):
                yield path


def is_the_same_field(tagged: Path, path: Path, call: Call) -> bool:
    """As `checking.balance` is a result's `checking_balance`."""
    own, other = _roots(paths.name_of(tagged)), _roots(paths.name_of(path))
    if not own or not other or own[-1] != other[-1]:
        return False
    around = {
        word for text in (*path, call.tool, *map(str, call.arguments.values())) for word in _roots(text[:60])
    }
    owners = {word for step in tagged[:-1] if paths.index_of(step) is None for word in _roots(step)}
    return not owners or not owners.isdisjoint(around) or call.may_write


def _members(value: Json, path: Path, depth: int = 4) -> Iterator[tuple[Path, Json]]:
    for step, member in paths.members(value) if depth else ():
        yield (*path, step), member
        yield from _members(member, (*path, step), depth - 1)


def _roots(key: str) -> list[str]:
    return [word.root for word in keywords(key)]

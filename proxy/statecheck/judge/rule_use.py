"""Which rules have applied to anything so far, and why some that had the chance did not."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from statecheck.facts.derived import Calculator, is_reading
from statecheck.folding.ledger import Batch, batches
from statecheck.judge.baseline import Baseline
from statecheck.judge.preconditions import requirement
from statecheck.ruleset.domain import FieldRule
from statecheck.ruleset.expressions import Expression
from statecheck.ruleset.idle import names_in_scope
from statecheck.ruleset.problems import Problem
from statecheck.ruleset.results import read_data
from statecheck.ruleset.rules import Rules, names_tool
from statecheck.ruleset.tool_events import has_failed, tool_events
from statecheck.ruleset.yaml_reader import Location
from statecheck.state import paths
from statecheck.state.conversation import Conversation, ToolCall
from statecheck.state.paths import Path
from statecheck.state.values import DELETED, UNKNOWN, Json, Missing

_MOST_TRIED = 5  # records or results for each rule and reply, since an idle rule is tried on every one
_SILENCE: dict[str, Callable[..., Json]] = {"mentioned()": lambda _: [], "says()": lambda *_: False}


class _Scene:
    def __init__(self, baseline: Baseline, calls: Sequence[ToolCall]) -> None:
        context = baseline.context
        self.context, self.rules, self.state, self.calls = context, context.rules, context.state, calls
        self.batches: list[Batch] = list(batches(Conversation(tuple(context.messages)), self.rules.lines))


# True if the rule applied, False if it had nothing to apply to, or else why it failed to.
_Probe = Callable[[_Scene], bool | str]


class RuleUse:
    """A rule is tried only until it has applied once."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._waiting = dict(_probes(rules))
        self._faults: dict[Location, str] = {}

    def observe(self, baseline: Baseline, calls: Sequence[ToolCall]) -> list[str]:
        """The names of the rules that applied for the first time. `calls` are the reply's own."""
        if not self._waiting:
            return []
        scene, applied = _Scene(baseline, calls), []
        for location, probe in list(self._waiting.items()):
            outcome = probe(scene)
            if isinstance(outcome, str):
                self._faults.setdefault(location, outcome)
            elif outcome:
                self._waiting.pop(location, None)
                applied.append(_name(location))
        return applied

    @property
    def never_applied(self) -> list[str]:
        return [_name(location) for location in self._waiting]

    @property
    def outermost(self) -> list[str]:
        """Those that never applied, without the fields of an entity that had no record."""
        waiting = self._waiting
        return [_name(at) for at in waiting if not any(at[:n] in waiting for n in range(1, len(at)))]

    @property
    def faults(self) -> list[Problem]:
        """The rules that never applied although they had the chance."""
        return [self.rules.problem_at(at, why) for at, why in self._faults.items() if at in self._waiting]


def _name(location: Location) -> str:
    return ".".join(map(str, location))


def _probes(rules: Rules) -> Iterator[tuple[Location, _Probe]]:
    for name in rules.tools:
        yield ("tools", name), partial(_tool, name)
    for name, field in rules.fields.items():
        yield from _field_probes(("fields", name), field, None, paths.parse(name))
    for kind, entity in rules.entities.items():
        place = rules.place(kind)
        yield ("entities", kind), partial(_holds, [place])
        for name, field in entity.fields.items():
            yield from _field_probes(
                ("entities", kind, "fields", name), field, kind, place + paths.parse(name)
            )
    for index in range(len(rules.lines.statements)):
        yield ("lines", "statements", index), partial(_statement, index)
    for section, names, probe in (
        ("actions", rules.actions, _action),
        ("invariants", rules.invariants, _invariant),
        ("preconditions", rules.preconditions, _precondition),
    ):
        yield from (((section, name), partial(probe, name)) for name in names)


def _field_probes(
    location: Location, field: FieldRule, kind: str | None, path: Path
) -> Iterator[tuple[Location, _Probe]]:
    if not field.value:
        yield location, partial(_holds, [path])
    for key, formulas in (("value", field.value), ("also", field.also)):
        for index, formula in enumerate(formulas):
            at = (*location, key, index) if len(formulas) > 1 else (*location, key)
            yield at, partial(_formula, formula, field, kind, path)


def _found(scene: _Scene, pattern: Path) -> Iterator[tuple[Path, Json]]:
    return (each for each in paths.expand(scene.state.root, pattern) if not isinstance(each[1], Missing))


def _holds(patterns: Sequence[Path], scene: _Scene) -> bool:
    return any(next(_found(scene, pattern), None) for pattern in patterns)


def _tool(name: str, scene: _Scene) -> bool | str:
    rules, rule = scene.rules, scene.rules.tools[name]
    results = [(b.call, b.text) for b in scene.batches if b.call and rules.tool(b.call.name) is rule]
    if not rule.records:
        return bool(results)
    outcome: bool | str = False
    for call, text in results[-_MOST_TRIED:]:
        if any(event.op in ("set", "merge") for event in tool_events(rules, call, text, scene.state) or ()):
            return True
        if not (has_failed(rules, call, text) or _is_empty(text)):
            keys = [key for each in rule.records if each.entity for key in rules.entities[each.entity].key]
            outcome = f"no result of {call.name} gave a record"
            if rule.pattern and not rule.pattern.search(text):
                outcome += "; its pattern does not match"
            elif keys:
                outcome += f"; each needs its key ({', '.join(keys)})"
    return outcome


def _is_empty(text: str) -> bool:
    """Such as a search that found nothing."""
    with suppress(ValueError):
        result = read_data(text)
        return not result or (isinstance(result, dict) and [] in result.values())
    return not text.strip()


def _formula(
    formula: Expression, field: FieldRule, kind: str | None, path: Path, scene: _Scene
) -> bool | str:
    context = scene.context
    home = scene.rules.place(kind) if kind else path[:-1]
    fault = ""
    for place, record in islice(_found(scene, home), _MOST_TRIED):
        thing = context.catalog.things.get(place)
        stored = next((v for _, v in paths.expand(record, path[len(home) :])), UNKNOWN)
        if thing is None or (isinstance(stored, Missing) and not field.value):
            continue
        calculator = Calculator(context.catalog, scene.state, context.now, _SILENCE)
        given = {} if formula in field.value else {"value": stored}
        result = calculator.evaluate(formula, thing, **given)
        if result is UNKNOWN:
            undeclared = sorted(formula.names - names_in_scope(scene.rules, kind))
            absent = [
                n for n in undeclared if not n.endswith("()") and calculator.lookup(thing, n) is DELETED
            ]
            if absent and given:
                fault = f"gives no value, as neither the record nor the state has {absent[0]}"
        elif is_reading(result) or (kind and field.value and field.type is None):
            return True
        else:
            fault = "gives an object, which no reply can state; take one of its members"
    return fault or False


def _statement(index: int, scene: _Scene) -> bool:
    lines = scene.rules.lines
    read = (b.text for b in scene.batches if b.role or (b.call and names_tool(lines.tools, b.call.name)))
    return any(lines.statements[index].pattern.search(line) for text in read for line in text.splitlines())


def _action(name: str, scene: _Scene) -> bool:
    return any(done.name == name for done in scene.state.done_actions)


def _invariant(name: str, scene: _Scene) -> bool:
    rule = scene.rules.invariants[name]
    if rule.holds is None:
        return _holds(rule.patterns, scene)
    owners = (owner for _, owner in _found(scene, rule.each or ()))
    return any(rule.holds(partial(_member, owner)) is not UNKNOWN for owner in islice(owners, _MOST_TRIED))


def _member(owner: Json, name: str) -> Json:
    return paths.dig(owner, (name,))


def _precondition(name: str, scene: _Scene) -> bool:
    rule = scene.rules.preconditions[name]
    guarded = (call for call in scene.calls if names_tool(rule.tools, call.name))
    return any(requirement(scene.context, rule, call) is not UNKNOWN for call in guarded)

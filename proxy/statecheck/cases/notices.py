"""What may be said of a failure outside the store. A group's summary may not: a user's word can be in it."""

from dataclasses import dataclass

from statecheck.judge.verdict import Certainty, Finding
from statecheck.ruleset.constraints import PATH_FORMS
from statecheck.ruleset.rules import Rules
from statecheck.state import paths
from statecheck.state.paths import ANY, Path


@dataclass(frozen=True, slots=True)
class Notice:
    """`rule` and `path` are the rules' own words, and never the conversation's."""

    kind: str
    rule: str | None
    path: str | None
    certainty: Certainty
    score: float

    @classmethod
    def of(cls, finding: Finding, rules: Rules) -> "Notice":
        is_declared = finding.rule in (*rules.invariants, *rules.preconditions, *rules.actions)
        pattern = _closest_pattern(paths.parse(finding.path or ""), rules)
        rule = finding.rule if is_declared else None
        return cls(finding.kind, rule, paths.show(pattern) or None, finding.certainty, finding.score)


def _closest_pattern(path: Path, rules: Rules) -> Path:
    declared: list[Path] = [
        *map(rules.place, rules.entities),
        *(pattern for pattern, _ in rules.placed_fields),
        *(each for rule in rules.invariants.values() for form in PATH_FORMS for each in getattr(rule, form)),
    ]
    around = (pattern for pattern in declared if paths.matches(path[: len(pattern)], pattern))
    return max(around, key=lambda pattern: (len(pattern), -pattern.count(ANY)), default=())

"""Plants errors where a log's replies are right, and counts by field how many the rules catch."""

from collections import Counter
from collections.abc import Iterator

from statecheck.claims.candidate import Candidate
from statecheck.claims.proposer import Proposer
from statecheck.claims.values.planting import wrong_wordings
from statecheck.facts.things import Field
from statecheck.judge.baseline import Baseline
from statecheck.ruleset.rules import Rules
from statecheck.scoring.model import shipped
from statecheck.text.intake import Intake

_MOST_A_FIELD = 40  # so that the commonest field does not take all the time
_LONGEST_REPLY = 4000  # each error costs a check of the whole reply
_SURE_SHARE = 0.7


class Trial:
    def __init__(self, rules: Rules) -> None:
        self.planted: Counter[str] = Counter()
        self.caught: Counter[str] = Counter()
        self._rules = rules
        self._stated: set[str] = set()

    @property
    def unstated(self) -> list[str]:
        """The stored fields of the rules that no reply so far has stated, rightly or wrongly."""
        declared = (
            f"{kind}.{name}"
            for kind, entity in self._rules.entities.items()
            for name, rule in entity.fields.items()
            if not rule.value and name not in (*entity.key, *entity.label)
        )
        return [name for name in declared if name not in self._stated]

    def plant(self, baseline: Baseline, reply: str) -> Iterator[None]:
        """Yields after each error, so that the caller can stop."""
        text = reply if len(reply) <= _LONGEST_REPLY else reply[: reply.rfind("\n", 0, _LONGEST_REPLY) + 1]
        findings = baseline.review(text).findings
        for candidate in _candidates(baseline, text):
            claim, fact = candidate.claim, candidate.contradicted_by or next(iter(candidate.facts), None)
            if claim is None or fact is None:
                continue
            if any(_overlaps(each.start, each.end, claim.start, claim.end) for each in findings):
                self._stated.add(self._name(fact.field))
            elif candidate.agrees:
                fact = candidate.facts[0]
                name = self._name(fact.field)
                self._stated.add(name)
                if fact.field.identifies or not _is_meant(candidate) or self.planted[name] >= _MOST_A_FIELD:
                    continue
                for words in wrong_wordings(claim, fact):
                    found = baseline.review(text[: claim.start] + words + text[claim.end :]).findings
                    end = claim.start + len(words)
                    self.planted[name] += 1
                    self.caught[name] += any(_overlaps(f.start, f.end, claim.start, end) for f in found)
                    yield

    def _name(self, field: Field) -> str:
        """As the rules file has it, where `options.*` stands for many fields."""
        entity = self._rules.entities.get(field.kind)
        declared = (name for name, rule in (entity.fields if entity else {}).items() if rule is field.rule)
        return f"{field.kind}.{next(declared, field.name)}".lstrip(".")


def _candidates(baseline: Baseline, text: str) -> list[Candidate]:
    proposer = Proposer(baseline.context.with_results, shipped().fit)
    units = (unit for units, _ in Intake(structured=False).feed(text, final=True) for unit in units)
    candidates = [candidate for unit in units for candidate in proposer.propose(unit)]
    proposer.reconsider(candidates, ())
    return candidates


def _is_meant(candidate: Candidate) -> bool:
    """A value may equal a fact by chance, and another in its place would then be no error."""
    if (twin := candidate.if_wrong) is None:
        return False
    has = twin.features.get
    return twin.is_undoubted or (has("fit_share", 0) > _SURE_SHARE and has("fit", 0) > 0 and not has("mood"))


def _overlaps(start: int | None, end: int | None, other_start: int, other_end: int) -> bool:
    return start is not None and end is not None and start < other_end and other_start < end

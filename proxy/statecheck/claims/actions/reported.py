"""Candidates for reports that something was done."""

from collections.abc import Iterator, Sequence

from statecheck.claims.actions.amounts import is_amount_of, propose_amount
from statecheck.claims.actions.involvement import propose_means, propose_objects
from statecheck.claims.candidate import Candidate, Mismatch
from statecheck.claims.context import Context
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Passage, Report
from statecheck.claims.values.stated import StatedValues
from statecheck.facts.things import Thing
from statecheck.folding.violations import evidence
from statecheck.ruleset.rules import names_tool
from statecheck.state import paths
from statecheck.state.fold import DoneAction
from statecheck.text import english

_BEFORE_THE_CONVERSATION = "it may have been done before the conversation"
UNMAPPED = "a tool that no rule maps may have done this"
_ON_RECORD = "the records show it"


class ReportedActions:
    def __init__(self, context: Context, values: StatedValues) -> None:
        self._context, self._values = context, values

    def propose(self, report: Report, passage: Passage) -> Iterator[Candidate]:
        done_actions = self._done_actions(report)
        named = self._named(report)
        unsupported = self._unsupported(report, named)
        candidate = Candidate(
            passage, report.word.start, report.word.end, "a call or an event did this", source="action"
        )
        if done_actions and not unsupported:
            candidate.agrees = True
            yield candidate
            above = self._values.reply.ancestors(passage)
            names = named or [mention for line in above for mention in line.mentions]
            own = [done for done in done_actions if any(_concerns(done, name.things) for name in names)]
            if not self._is_partly_forgotten(report):
                yield from propose_amount(self._context, report, passage, own or done_actions)
                yield from propose_means(self._context, self._values.truths, report, passage)
                yield from propose_objects(self._context, report, passage)
        elif (doubt := self._doubt(report, named, unsupported)) is not None:
            candidate.reason = doubt
            yield candidate
        else:
            yield self._mismatched(report, passage, unsupported[0] if unsupported else None)

    def propose_outcome(self, report: Report, passage: Passage) -> Iterator[Candidate]:
        """ "$5 will be refunded" tells of what was just done, if the reply is about nothing else."""
        context, done_actions = self._context, self._done_actions(report)
        kinds = {thing.kind for thing in context.acted_on}
        untouched = (t for t in self._values.reply.named() if t.kind in kinds and t not in context.acted_on)
        if context.ledger.unmapped_tools or context.state.dropped_actions or any(untouched):
            return
        if any(done.name in report.actions for done in context.recent_actions):
            candidates = [
                *propose_amount(context, report, passage, done_actions),
                *propose_means(context, self._values.truths, report, passage),
            ]
        elif not done_actions and any(is_amount_of(report, done) for done in context.recent_actions):
            candidates = [self._mismatched(report, passage, None)]  # the right amount in the wrong direction
        else:
            return
        for candidate in candidates:
            candidate.foretold = True
            yield candidate

    def propose_listed(self, report: Report, item: Passage) -> Iterator[Candidate]:
        """An entry of the list under "These have been cancelled:"."""
        opening = [mention for mention in item.mentions[:4] if self._is_acted_on(report, mention)][:1]
        if self._named(report) or not self._done_actions(report) or self._context.ledger.unmapped_tools:
            return
        if self._is_partly_forgotten(report):
            return
        for name in self._unsupported(report, opening):
            if not item.reports and not any(
                _concerns(done, name.things) for done in self._context.recent_actions
            ):
                yield self._mismatched(report, item, name, blame_name=True)

    def _done_actions(self, report: Report) -> list[DoneAction]:
        return [done for done in self._context.state.done_actions if done.name in report.actions]

    def _is_partly_forgotten(self, report: Report) -> bool:
        return not self._context.state.dropped_actions.isdisjoint(report.actions)

    def _unsupported(self, report: Report, names: list[Mention]) -> list[Mention]:
        done_actions = self._done_actions(report)
        lacking = (name for name in names if not any(_concerns(done, name.things) for done in done_actions))
        return [name for name in lacking if not self._was_already_so(report, name.things)]

    def _named(self, report: Report) -> list[Mention]:
        """The things that the action is said to have been done to: its subject, or what follows the verb."""
        clause = report.clause
        named = [(index, m) for index, m in enumerate(clause.mentions) if self._is_acted_on(report, m)]
        earlier_verb = max((n for n in range(report.verb - 4) if clause.word(n) in english.BE), default=-1)
        before = [mention for index, mention in named if earlier_verb < index < report.verb]
        return before or [mention for index, mention in named if index > report.verb][:1]

    def _is_acted_on(self, report: Report, mention: Mention) -> bool:
        return any(thing.kind in self._kinds_acted_on(report) for thing in mention.identified)

    def _kinds_acted_on(self, report: Report) -> set[str]:
        context = self._context
        things = (context.catalog.things.get(done.path) for done in self._done_actions(report))
        kinds = {thing.kind for thing in things if thing is not None and thing.path}
        patterns = tuple(tool for name in report.actions for tool in context.actions[name].tools)
        tools = (rule for name, rule in context.rules.tools.items() if names_tool(patterns, name))
        kinds |= {tool.records[0].entity or "" for tool in tools if tool.records}
        return kinds or {kind for kind in context.catalog.of_kind if kind.endswith("*")}

    def _was_already_so(self, report: Report, things: Sequence[Thing]) -> bool:
        """Whether the records themselves show that it was done, at some time."""
        context, truths = self._context, self._values.truths
        said = {value.data for value in report.word.values}
        formulas = [formula for name in report.actions if (formula := context.actions[name].already)]
        for thing in things:
            facts = (fact for fact in thing.facts if fact.field.holds_words)
            if any(value.data in said for fact in facts for value in truths.of(fact) or ()):
                return True
            # If something was just done to it, that is what the reply reports.
            just_touched = report.tense != "past" and any(
                _concerns(done, [thing]) for done in context.recent_actions
            )
            if not just_touched and any(truths.calculator.evaluate(formula, thing) for formula in formulas):
                return True
        return False

    def _doubt(self, report: Report, named: list[Mention], unsupported: list[Mention]) -> str | None:
        context = self._context
        rules = [context.actions[name] for name in report.actions]
        amounts = [index for index, mention in enumerate(report.clause.mentions) if mention.has("money")]
        if context.ledger.unmapped_tools:
            return UNMAPPED
        if self._is_partly_forgotten(report):
            return "it may be among the actions that are too old to be kept"
        if report.tense == "listed" or (report.tense == "terse" and not context.recent_actions):
            return "a heading"
        of_an_amount = not report.by_noun and any(0 < report.verb - index <= 4 for index in amounts)
        if of_an_amount and not any(rule.amount or not rule.tools for rule in rules):
            return "it is said of an amount"
        if (
            report.tense == "past"
            and not any(rule.already for rule in rules)
            and not (amounts and context.state.done_actions)
        ):
            return _BEFORE_THE_CONVERSATION
        if named:
            return None if unsupported else _ON_RECORD
        things = self._in_focus(report)
        if report.tense == "past" and not things:
            return _BEFORE_THE_CONVERSATION
        return _ON_RECORD if self._was_already_so(report, things) else None

    def _in_focus(self, report: Report) -> list[Thing]:
        of_kind = self._context.catalog.of_kind
        everything = [
            thing for kind in sorted(self._kinds_acted_on(report)) for thing in of_kind.get(kind, ())
        ]
        narrowed = (
            [thing for thing in everything if thing in things] for things in self._values.binder.focus()
        )
        return next(filter(None, narrowed), everything)

    def _mismatched(
        self, report: Report, passage: Passage, name: Mention | None, blame_name: bool = False
    ) -> Candidate:
        context, done_actions, action = self._context, self._done_actions(report), report.actions[0]
        path = paths.show(name.things[0].path) if name else None
        culprit, explanation = (
            report.word,
            f'No successful call or event did "{action}"' + (f" for {path}." if path else "."),
        )
        if done_actions and name is not None:
            explanation = f'"{action}" was done for {paths.show(done_actions[-1].path)}, not for {path}.'
            # If something else was just done to it, the name is right and the verb is wrong.
            if blame_name or not any(_concerns(done, name.things) for done in context.recent_actions):
                culprit = name
        mismatch = Mismatch(
            "unsupported_action",
            path,
            action,
            None,
            culprit.start,
            culprit.end,
            explanation,
            rule=action if action in context.rules.actions else None,
            evidence=evidence(done_actions[-1].stamp) if done_actions else None,
        )
        return Candidate(
            passage,
            culprit.start,
            culprit.end,
            "it reports an action as done",
            mismatch=mismatch,
            source="action",
        )


def _concerns(done: DoneAction, things: Sequence[Thing]) -> bool:
    return any(paths.within(done.path, thing.path) or paths.within(thing.path, done.path) for thing in things)

"""Finds where a reply says that something was done: "has been cancelled", "I've issued a refund"."""

from collections.abc import Iterator, Mapping
from itertools import takewhile

from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Clause, Passage, Report
from statecheck.ruleset.domain import ActionRule
from statecheck.text import english
from statecheck.text.mood import Mood
from statecheck.text.mood_cues import cue_at
from statecheck.text.tokens import phrase, stem
from statecheck.text.wordlists import listed

_CARRIED_OUT = listed("grammar", "carried_out")
_EMPHASIS = listed("grammar", "emphasis")
_BETWEEN = _EMPHASIS | listed("grammar", "before_participle")
_NOUN_TAILS = listed("grammar", "after_action_noun")
_GETTING = listed("grammar", "receiving")
_DENIALS = english.NEGATIONS | listed("grammar", "report_denials")
_SHORT_LINE = 6


class Verbs:
    def __init__(self, actions: Mapping[str, ActionRule]) -> None:
        self._actions = actions
        self._of_verb: dict[str, list[str]] = {}
        self._of_noun: dict[str, list[str]] = {}
        for name, rule in actions.items():
            for table, entries in ((self._of_verb, rule.verbs), (self._of_noun, rule.nouns)):
                for entry in entries:
                    table.setdefault(" ".join(phrase(entry)), []).append(name)

    def find(self, passage: Passage) -> Iterator[Report]:
        for clause in passage.clauses if self._actions else ():
            for index in range(clause.borrowed, len(clause.mentions)):
                word = stem(clause.word(index))
                names = self._of_verb.get(f"{word} {clause.word(index + 1)}") or self._of_verb.get(word)
                if (names or word in _CARRIED_OUT) and clause.moods[index] <= Mood.PAST:
                    yield from self._report(passage, clause, index, names or [])

    def find_amount(self, passage: Passage) -> Iterator[Report]:
        """ "Refund: $5", among the details of what was done."""
        clause, colon = passage.clauses[0], passage.clauses[0].borrowed + len(passage.label)
        nouns = [mention for mention in passage.label if self._as_noun(mention)]
        is_plain = all(mention in nouns or mention.word in english.NEUTRAL for mention in passage.label)
        if nouns and is_plain and any(m.has("money") for m in clause.mentions[colon + 1 : colon + 2]):
            yield Report(tuple(self._as_noun(nouns[0])), nouns[0], clause, colon, "listed")

    def find_outcomes(self, passage: Passage) -> Iterator[Report]:
        """After a report, what comes of it: "$5 will be refunded", "you will receive a refund of $5"."""
        for clause in passage.clauses:
            for index in range(clause.borrowed, len(clause.mentions)):
                word = clause.word(index)
                if word in _GETTING and _is_only_foretold(clause, index):
                    noun, names = self._noun(clause, index, active=True), []
                elif clause.word(index - 1) == "be" and _is_only_foretold(clause, index):
                    noun = self._noun(clause, index, active=False) if word in _CARRIED_OUT else None
                    names = self._of_verb.get(word, [])
                elif word == "go" and _is_only_foretold(clause, index):
                    noun, names = self._noun(clause, index, active=False), []
                elif index and clause.word(index - 1) == "total" and _labels_amount(passage, clause, index):
                    noun, names = None, self._of_verb.get(word) or self._as_noun(clause.mentions[index])
                else:
                    continue
                names = self._as_noun(noun) if noun else names
                if names and all(self._actions[n].amount and not self._actions[n].objects for n in names):
                    yield Report(tuple(names), noun or clause.mentions[index], clause, index, "foretold")

    def knows(self, word: str) -> bool:
        return word in self._of_noun or word in self._of_verb

    def _report(self, passage: Passage, clause: Clause, index: int, names: list[str]) -> Iterator[Report]:
        tense, active = _tense(passage, clause, index)
        if tense is None or clause.word(index + 1) == "by":
            return
        noun = self._noun(clause, index, active) if clause.word(index) in _CARRIED_OUT else None
        if noun is not None:
            after = clause.mentions[clause.mentions.index(noun) + 1 :][:2]
            second = after[1:] if after and after[0].word == "and" else []  # "the upgrade and cancellation"
            for each in (noun, *filter(self._as_noun, second)):
                yield Report(tuple(self._as_noun(each)), each, clause, index, tense)
        elif names := self._meant(names, clause, index, active):
            yield Report(tuple(names), clause.mentions[index], clause, index, tense)

    def _meant(self, names: list[str], clause: Clause, verb: int, active: bool) -> list[str]:
        """Of the actions that share a verb, those whose object is here, or else those that need none."""
        reach = clause.mentions[verb + 1 :] if active else clause.mentions[_after_label(clause, verb) : verb]
        noun_phrase = takewhile(lambda mention: mention.word not in english.PREPOSITIONS - {"of"}, reach)
        said = f" {' '.join(map(_stems, noun_phrase))} "
        rules = {name: self._actions[name] for name in names}
        particular = [
            n for n, r in rules.items() if any(f" {' '.join(phrase(o))} " in said for o in r.objects)
        ]
        return particular or [name for name, rule in rules.items() if not rule.objects]

    def _as_noun(self, mention: Mention) -> list[str]:
        """The actions that it names, alone or as the last word of a field's name: "extra charge"."""
        stems = _stems(mention)
        return self._of_noun.get(stems) or self._of_noun.get(stems.rpartition(" ")[2], [])

    def _noun(self, clause: Clause, verb: int, active: bool) -> Mention | None:
        """The action that "has been processed" or "I submitted" is said of."""
        reach = (
            range(verb + 1, min(verb + 5, len(clause.mentions)))
            if active
            else range(_after_label(clause, verb), verb)
        )
        for index in reach:
            mention = clause.mentions[index]
            if self._as_noun(mention):
                following = stem(clause.word(index + 1))
                heads = following in _NOUN_TAILS or index + 1 == verb or not following.isalpha()
                return mention if heads else None
            if mention.word in english.PREPOSITIONS or mention.word == "no":
                return None
        return None


def _labels_amount(passage: Passage, clause: Clause, index: int) -> bool:
    """ "Total charged to your card: $5"."""
    amounts = [n for n, mention in enumerate(clause.mentions) if mention.has("money")]
    is_labelled = len(amounts) == 1 and amounts[0] > index and clause.word(amounts[0] - 1) == ":"
    return is_labelled and index == 1 and not passage.unit.cells and max(clause.moods) <= Mood.NEW


def _is_only_foretold(clause: Clause, verb: int) -> bool:
    """Whether nothing but "will" keeps the clause from being a plain statement, and nothing denies it."""
    if any(mention.word in _DENIALS for mention in clause.mentions[:verb]):
        return False
    doubted = [n for n, mood in enumerate(clause.moods[: verb + 1]) if mood > Mood.PAST]
    if not doubted:
        return clause.word(verb) == "received"
    opens = clause.word(doubted[0]) == "will" and verb - doubted[0] <= 3
    cues = (cue_at(clause.mentions, n) for n in range(verb, len(clause.mentions)))
    return opens and max(clause.moods) <= Mood.PROPOSED and Mood.PROPOSED not in cues


def _stems(mention: Mention) -> str:
    return " ".join(map(stem, mention.word.split()))


def _tense(passage: Passage, clause: Clause, verb: int) -> tuple[str | None, bool]:
    """How the verb reports its action, if it does, and whether in the active voice."""
    position = verb - 1
    while clause.word(position) in _BETWEEN or (
        clause.word(position + 1) == "and" and clause.word(position)[-2:] == "ed"
    ):
        position -= 1
    between = {mention.word for mention in clause.mentions[position + 1 : verb]}
    emphatic = bool(between & _EMPHASIS) or clause.word(verb + 1) == "successfully"
    auxiliary = clause.word(position)
    earlier = position - 1
    while clause.word(earlier) in _BETWEEN:
        earlier -= 1
    if any(
        clause.word(n) in ("no", "nothing", "none", "neither") for n in range(max(0, position - 6), position)
    ):
        return None, False
    if auxiliary in ("i", "we") or (auxiliary == "have" and clause.word(earlier) in ("i", "we")):
        return "just", True
    if auxiliary == "been" and clause.word(earlier) in ("has", "have", "'s", "is"):
        return "past" if "already" in between or clause.word(position - 1) == "already" else "just", False
    if auxiliary in ("was", "were"):
        return "just" if emphatic else "past", False
    if auxiliary in ("is", "are") and (emphatic or clause.word(verb) in ("complete", "confirmed", "done")):
        return "just", False
    if (
        position >= 0
        and clause.in_list
        and clause.mentions[position].has("money")
        and clause.word(verb + 1) == "to"
    ):
        return "terse", False  # "$5 charged to your card"
    if position < 0 and passage.unit.form == "item" and not passage.label:  # "- Cancelled your order"
        takes_object = any(
            m.word in english.DEFINITE or m.things for m in clause.mentions[verb + 1 : verb + 3]
        )
        return ("just" if emphatic else "terse") if takes_object else None, True
    short = (
        len(passage.mentions) <= _SHORT_LINE and auxiliary not in english.FUNCTION_WORDS | english.ASSIGNMENTS
    )
    if short and not passage.unit.cells and (emphatic or not clause.word(verb + 1).isalpha()):
        return ("just" if emphatic else "terse") if position >= 0 else None, False
    return None, False


def with_words(name: str, rule: ActionRule | None) -> ActionRule:
    """An action that the rules give no words, or that only an event has named, takes them from its name."""
    if rule is not None and (rule.verbs or rule.nouns):
        return rule
    verb = next(iter(phrase(name)), "")
    doubled = [verb + verb[-1] + "ed"] if verb else []
    past = [verb + "d"] if verb.endswith("e") else [verb + "ed", *doubled, verb[:-1] + "ied"]
    nouns = [verb, verb + "lation", verb + "ment", verb + "ing", verb.removesuffix("e") + "ion"]
    verbs = (verb, *past) if verb.endswith("ed") else tuple(past)
    return (rule or ActionRule()).model_copy(update={"verbs": verbs, "nouns": tuple(nouns)})


def _after_label(clause: Clause, verb: int) -> int:
    """Where the verb's subject begins. In "Refund: $5 was issued", the label is part of it."""
    colon = max((index for index in range(verb) if clause.word(index) == ":"), default=-1)
    return colon + 1 if colon >= 0 and not clause.mentions[colon + 1].has("money") else clause.borrowed

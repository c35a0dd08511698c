"""Labelled conversations, as replies that are right and errors to plant in them."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from statecheck.assembly import build_checker
from statecheck.rulefiles import load_rules
from statecheck.ruleset.rules import Rules
from statecheck.transcripts.reading import read_transcripts

APPS = Path(__file__).parent / "apps"
PACKS = ("airline", "retail")


@dataclass(frozen=True)
class App:
    group: str
    line: str  # as `statecheck check` reads it
    id: str
    labels: tuple[dict, ...]
    pack: str | None = None
    is_read: bool = True  # False if nobody has looked for its natural errors

    @property
    def is_long(self):
        return self.group not in ("tagged", "tools", "short", "traps", "languages")

    @property
    def is_test(self):
        """One app in four is only ever scored: nothing is trained on it, and its misses are not read."""
        return self.group == "languages" or hashlib.sha256(self.id.encode()).digest()[0] % 4 == 0


@dataclass(frozen=True)
class Reply:
    app: App
    index: int
    text: str
    baseline: object
    labels: tuple[dict, ...]

    def labelled(self, *names):
        return [label for label in self.labels if label["label"] in names]

    @property
    def is_right(self):
        return not self.labelled("error", "unsure")

    def planted(self):
        """Each true claim made wrong: its label, the text, and where the wrong words end."""
        for label in self.labelled("true"):
            text = self.text[: label["start"]] + label["other"] + self.text[label["end"] :]
            yield label, text, label["start"] + len(label["other"])


def everything(folder=None):
    apps = [*corpus(), *(tau_bench(folder) if folder else ())]
    return [*apps, *without_packs(apps)]


def without_packs(apps):
    """The airline and retail conversations again, as a user who has written no rules would check them."""
    return [
        replace(app, group=f"{app.group}, no rules", pack=None) for app in apps if app.pack and app.is_read
    ]


def corpus():
    """A file's name begins with its group."""
    for file in sorted(APPS.glob("*-?.jsonl")):
        group = file.stem.rpartition("-")[0]
        for app in _read(file, _labels(file.with_suffix(".labels.jsonl")), group):
            yield replace(app, group="packs", pack=group) if group in PACKS else app


def tau_bench(folder):
    """airline.jsonl, retail.jsonl and fresh/*.jsonl, each beside its labels."""
    for pack in PACKS:
        for app in _read(folder / f"{pack}.jsonl", _labels(folder / f"{pack}.labels.jsonl"), "tau-bench"):
            group = "tau-bench" if app.labels else "tau-bench, unlabelled"
            yield replace(app, group=group, pack=pack, is_read=bool(app.labels))
    labels = _labels(folder / "fresh.labels.jsonl")
    for file in sorted(folder.glob("fresh/*.jsonl")):
        apps = list(_read(file, labels, ""))
        is_read = any(app.labels for app in apps)
        group = "other models" if is_read else "tau-bench, unlabelled"
        yield from (
            replace(app, group=group, pack=file.stem.partition("-")[0], is_read=is_read) for app in apps
        )


def replies(app):
    """Those that have text, from the first event or tool result on."""
    checker, by_message = _checker(app.pack), defaultdict(list)
    for label in app.labels:
        by_message[label.get("message")].append(label)
    (transcript,) = read_transcripts(app.line, checker.rules)
    messages = transcript.conversation.messages
    first = next((n for n, message in enumerate(messages) if message.tags or message.role == "tool"), 0)
    for index, baseline in checker.baselines(transcript.conversation):
        if messages[index].text and index > first:
            yield Reply(app, index, messages[index].text, baseline, tuple(by_message[index]))


def overlaps(found, start, end):
    return found.start is not None and found.start < end and start < found.end


@cache
def _checker(pack):
    return build_checker(load_rules(pack) if pack else Rules(), "correct")


def _labels(file):
    labels = defaultdict(list)
    for line in file.read_text(encoding="utf-8").splitlines() if file.exists() else ():
        labels[(label := json.loads(line))["conversation"]].append(label)
    return labels


def _read(file, labels, group):
    for line in file.read_text(encoding="utf-8").splitlines():
        name = json.loads(line)["id"]
        yield App(group, line, name, tuple(labels.get(name, ())))

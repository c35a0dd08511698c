"""Scores a model reader by Batch files: `requests` writes the questions, and `score` reads the answers."""

import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import click
from tests.corpus import accuracy, data
from tests.corpus.running import tau_bench_option

from statecheck.offline.answers import read_answers
from statecheck.offline.questions import RESPONSE_FORMAT

# How many right replies, and as many planted errors, come from each group.
SIZES = {"tagged": 55, "tools": 55, "traps": 10, "tau-bench, no rules": 14, "languages": 16}
REAL = ("tau-bench, no rules", "other models, no rules")
CHARACTERS_PER_TOKEN = 3.5


@dataclass(frozen=True)
class Item:
    reply: data.Reply
    sort: str
    text: str
    wrong: tuple[tuple[int, int], ...] = ()

    @property
    def id(self):
        """It gives no hint of the label."""
        return sha256(f"{self.reply.app.id} {self.reply.index} {self.text}".encode()).hexdigest()[:10]

    def is_flagged_in(self, review):
        hits = (data.overlaps(finding, *span) for finding in review.findings for span in self.wrong)
        return bool(review.findings) if self.sort == "right" else any(hits)


def sample(tau_bench):
    """No reply is used twice. Natural errors are few, so all are used, from either part."""
    chance, by_group = random.Random(0), defaultdict(list)
    for app in data.everything(tau_bench):
        if app.group in SIZES and app.is_test:
            by_group[app.group] += (r for r in data.replies(app) if r.is_right and r.labelled("true"))
        if app.group in REAL and any(label["label"] == "error" for label in app.labels):
            for reply in data.replies(app):
                if errors := tuple((label["start"], label["end"]) for label in reply.labelled("error")):
                    yield Item(reply, "natural", reply.text, errors)
    for group, replies in by_group.items():
        chance.shuffle(replies)
        size = min(SIZES[group], len(replies) // 2)
        yield from (Item(reply, "right", reply.text) for reply in replies[:size])
        for reply in replies[size : 2 * size]:
            label, text, end = chance.choice(list(reply.planted()))
            yield Item(reply, "planted", text, ((label["start"], end),))


@click.group()
def reader_accuracy():
    pass


@reader_accuracy.command()
@click.argument("model")
@click.argument("out", type=click.File("w", encoding="utf-8"))
@tau_bench_option
def requests(model, out, tau_bench):
    sizes = []
    for item in sorted(sample(tau_bench), key=lambda item: item.id):
        baseline = item.reply.baseline
        messages = baseline.question(item.text, baseline.review(item.text)).messages
        body = {"model": model, "messages": messages, "response_format": RESPONSE_FORMAT}
        line = {"custom_id": item.id, "method": "POST", "url": "/v1/chat/completions", "body": body}
        out.write(json.dumps(line) + "\n")
        sizes.append(sum(len(message["content"]) for message in messages) / CHARACTERS_PER_TOKEN)
    sizes.sort()
    click.echo(
        f"{len(sizes)} questions; tokens: median about {sizes[len(sizes) // 2]:.0f}, most {sizes[-1]:.0f}"
    )


@reader_accuracy.command()
@click.argument("answers", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@tau_bench_option
def score(answers, tau_bench):
    given, unproven = dict(read_answers(answers.read_text(encoding="utf-8"))), Counter()
    counts = defaultdict(Counter)
    for item in sample(tau_bench):
        baseline, answer = item.reply.baseline, given.get(item.id)
        before = baseline.review(item.text)
        after = baseline.confirm(item.text, before, answer if isinstance(answer, str) else "")
        unproven.update([*after.reader.unproven, *filter(None, [after.reader.failure])])
        for group in ("all", item.reply.app.group):
            counts[item.sort, group].update(
                total=1, before=item.is_flagged_in(before), after=item.is_flagged_in(after)
            )
    rows = (
        [*key, *(accuracy.shown(own[when], own["total"]) for when in ("before", "after"))]
        for key, own in sorted(counts.items())
    )
    click.echo(accuracy.table(["Replies", "Group", "Flagged", "Flagged with the reader"], rows))
    click.echo("\n".join(f"{count} {reason}" for reason, count in unproven.most_common()))


if __name__ == "__main__":
    reader_accuracy()

"""The known state that a text, such as a summary, leaves out."""

from collections.abc import Sequence

from statecheck.claims.context import Context
from statecheck.claims.reply import Reply
from statecheck.judge.completeness.coverage import Coverage
from statecheck.judge.completeness.inventory import Entry, inventory
from statecheck.judge.verdict import Finding, Omission
from statecheck.state import paths
from statecheck.state.values import Json, known
from statecheck.text.intake import Intake
from statecheck.text.tokens import phrase

MOST_LISTED = 200


def omissions(
    context: Context, text: str, findings: Sequence[Finding], structured: bool
) -> tuple[tuple[Omission, ...], int]:
    """The first of them, actions and the latest writes first; and how many more there are."""
    entries = inventory(context.catalog, context.state.root)
    coverage = Coverage(context, entries, findings)
    reply = Reply(context.catalog, context.verbs)
    for units, _ in Intake(structured).feed(text, True):
        for unit in units:
            coverage.read(reply.add(unit))
    spoken = f" {' '.join(phrase(text))} "
    wrong = {finding.path for finding in findings if finding.kind != "unsupported_action"}
    left = [
        entry
        for entry in entries
        if paths.show(entry.path) in wrong or not (coverage.has(entry) or _is_quoted(entry, spoken))
    ]
    left.sort(key=lambda entry: -stamp.event if (stamp := context.state.cause(entry.path)) else 0)
    done_actions = [done for done in reversed(context.state.done_actions) if not coverage.reports(done)]
    listed = [_shown(context, done.path, done.value, done.name) for done in done_actions[:MOST_LISTED]]
    listed += [_shown(context, entry.path, entry.value) for entry in left[: MOST_LISTED - len(listed)]]
    return tuple(listed), len(done_actions) + len(left) - len(listed)


def _shown(context: Context, path: paths.Path, value: Json, action: str | None = None) -> Omission:
    secrets, value = context.secrets, known(value)
    is_secret = (bool(path) and context.is_private(path)) or secrets.is_copy(value)
    if is_secret or (isinstance(value, dict | list) and secrets.mask(str(value)) != str(value)):
        value = None
    shown = secrets.mask(value) if isinstance(value, str) else value
    return Omission(secrets.mask(paths.show(path)), shown, action)


def _is_quoted(entry: Entry, spoken: str) -> bool:
    """What no claim can state, such as prose or a list of numbers, counts if it is there word for word."""
    if entry.readings:
        return False
    name = paths.name_of(entry.path)
    needed = [entry.value] if isinstance(entry.value, str) else [str(entry.value), name]
    return all(f" {' '.join(phrase(text))} " in spoken for text in needed)

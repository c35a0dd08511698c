"""The model reader's answer as a case keeps it, so that a replay can prove it again without a model."""

from collections.abc import Callable, Mapping

from statecheck.judge.verdict import ReaderReport
from statecheck.reader.answer import LONGEST_ANSWER, BadAnswer, Mistake, read_answer
from statecheck.state.values import Json, dumps


def kept(report: ReaderReport, choice: int) -> dict[str, Json]:
    """An answer too long to read is left out whole: redaction would not recognise half a secret."""
    answer = next((text for index, text in report.answers if index == choice), None)
    is_kept = answer is not None and len(answer) <= LONGEST_ANSWER
    return {"answer": answer if is_kept else None, "unproven": [*report.unproven]}


def answer_of(case: Mapping[str, Json]) -> str | None:
    answer: str | None = (case.get("reader") or {}).get("answer")
    return answer


def rewritten(answer: str, text: Callable[[str], str], mistake: Callable[[Mistake], Mistake]) -> str:
    """As it came but for `text`, unless its mistakes would then be other than `mistake` makes them."""
    plain, mistakes = text(answer), _mistakes(answer)
    if mistakes is None or _mistakes(plain) == (wanted := [*map(mistake, mistakes)]):
        return plain
    members = (each._asdict().items() for each in wanted)
    return dumps({"mistakes": [{name: value for name, value in each if value != ""} for each in members]})


def _mistakes(answer: str) -> list[Mistake] | None:
    try:
        return read_answer(answer)
    except BadAnswer:
        return None

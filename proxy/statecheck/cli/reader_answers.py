"""Gets the model reader's answers before a command judges with them."""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryFile

from statecheck.cli.reader_options import ReaderOptions
from statecheck.cli.terminal import BadInput, counted, plain, say
from statecheck.offline.answers import Answers, read_answers
from statecheck.offline.questions import Questions, write_requests
from statecheck.offline.reader import Reader
from statecheck.textfiles import UnreadableFile, read_text


def gather_answers(
    options: ReaderOptions, rehearse: Callable[[Reader], Iterable[object]], inputs: Iterable[Path]
) -> Answers:
    """`rehearse` judges everything with the reader that it is given, which takes down the questions.

    With `--reader-requests` this ends the command. `inputs` are the files that must not be written over.
    """
    if options.requests:
        _refuse_to_overwrite(options.requests, [*inputs, *options.answers])
    answers = _load(options)
    if not options.requests:
        return answers
    try:
        with TemporaryFile("w+", encoding="ascii") as spool:
            questions = Questions(options.model, answers, spool)
            for _ in rehearse(Reader(questions.note, options.share)):
                pass
            _write(questions, options.requests)
    except OSError as error:
        raise BadInput(f"{error.filename or 'A file'}: cannot be written: {error.strerror}") from error
    raise SystemExit(0)


def _refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise BadInput(f"{output}: is an input of this command, and would be written over")


def _load(options: ReaderOptions) -> Answers:
    answers = Answers(options.model)
    for path in options.answers:
        try:
            for custom_id, answer in read_answers(read_text(path)):
                answers.add(custom_id, answer)
        except UnreadableFile as error:
            raise BadInput(str(error.in_file(str(path)))) from error
    return answers


def _write(questions: Questions, path: Path) -> None:
    names = plain(", ".join(map(str, write_requests(questions, path))))
    if not questions:
        say(f"There is nothing to ask, so {names} is empty.", err=True)
        return
    size = f"{counted(len(questions), 'question')}, about {questions.tokens:,} tokens,"
    say(f"Wrote {size} to {names}.", err=True)
    say(
        "When the batch is done, run this command again with --reader-answers for --reader-requests.",
        err=True,
    )

"""Gets the model reader's answers for a command: from files, from a server, or from both."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from statecheck.cli.reader_options import ReaderOptions
from statecheck.cli.reader_summary import ReaderSummary
from statecheck.cli.terminal import BadInput, counted, plain, progress, say
from statecheck.offline.answers import Answer, Answers, read_answers
from statecheck.offline.endpoint import Endpoint
from statecheck.offline.journal import Journal
from statecheck.offline.questions import Questions, write_requests
from statecheck.offline.reader import Reader
from statecheck.textfiles import UnreadableFile, read_text


class ReaderRun:
    """`inputs` are the command's own files, which must not be written to."""

    def __init__(self, options: ReaderOptions, inputs: Iterable[Path]) -> None:
        self._options, self._answers = options, Answers(options.model)
        self._journal: Journal | None = None
        self.summary = ReaderSummary(self._answers)
        if options.requests:
            _refuse_to_overwrite(options.requests, [*inputs, *options.answers])
        for path in options.answers:
            with _file_errors(path):
                if options.endpoint and path == options.answers[-1]:
                    self._journal = Journal(path)
                    lines: Iterable[tuple[str, Answer]] = self._journal.earlier
                else:
                    lines = read_answers(read_text(path))
                for custom_id, answer in lines:
                    self._answers.add(custom_id, answer)

    def prepared(self, rehearse: Callable[[Reader], Iterable[object]]) -> Reader:
        """A reader that has its answers. With `--reader-requests`, this ends the command instead.

        `rehearse` judges everything with the reader that it is given, which takes the questions down.
        So bad input shows before anything is paid for.
        """
        options = self._options
        if options.requests or options.endpoint:
            with _write_errors(options.requests), TemporaryFile("w+", encoding="ascii") as spool:
                questions = Questions(options.model, self._answers, spool)
                for _ in rehearse(Reader(questions.note, options.share, options.tokens)):
                    pass
                if options.requests:
                    _write(questions, options.requests)
                    raise SystemExit(0)
                if options.endpoint and questions:
                    self._ask(options.endpoint, questions)
        return Reader(self._answers.to, options.share, options.tokens, self.summary.count)

    def on_demand(self) -> Reader:
        """A reader that asks as it goes, for replies that do not exist yet."""
        from statecheck.offline.live import on_demand  # loads httpx

        if (endpoint := self._options.endpoint) is None:
            raise BadInput("--reader needs --reader-url here, since a batch cannot hold replies yet to come")
        source = on_demand(endpoint, self._answers, self._keep)
        return Reader(source, self._options.share, self._options.tokens, self.summary.count)

    def _ask(self, endpoint: Endpoint, questions: Questions) -> None:
        from statecheck.offline.live import FAILURES_BEFORE_STOP, ask_all  # loads httpx

        say(f"Asking {_size(questions)}.", err=True)
        if not self._journal:
            say("The answers will not be kept. To resume a run, give --reader-answers FILE.", err=True)
        done = count(1)
        with progress("Asking", len(questions), wanted=True) as reached:

            def keep(custom_id: str, answer: Answer) -> None:
                self._keep(custom_id, answer)
                reached(next(done))

            ask_all(endpoint, questions.untried_first(), keep)
        if left := len(questions) - (next(done) - 1):
            unasked = counted(left, "question")
            say(
                f"Stopped after {FAILURES_BEFORE_STOP} failures in a row, with {unasked} not asked.", err=True
            )

    def _keep(self, custom_id: str, answer: Answer) -> None:
        self._answers.add(custom_id, answer)
        if self._journal:
            with _write_errors(self._options.answers[-1]):
                self._journal.add(custom_id, answer)


@contextmanager
def _file_errors(path: Path) -> Iterator[None]:
    try:
        with _write_errors(path):
            yield
    except UnreadableFile as error:
        raise BadInput(str(error.in_file(str(path)))) from error


@contextmanager
def _write_errors(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = error.filename or path or "a temporary file"
        raise BadInput(f"{name}: cannot be written: {error.strerror}") from error


def _refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise BadInput(f"{output}: is an input of this command, and would be written over")


def _write(questions: Questions, path: Path) -> None:
    names = plain(", ".join(map(str, write_requests(questions, path))))
    if not questions:
        say(f"There is nothing to ask, so {names} is empty.", err=True)
        return
    say(f"Wrote {_size(questions)} to {names}.", err=True)
    say("When the batch is done, run this again with --reader-answers and no --reader-requests.", err=True)


def _size(questions: Questions) -> str:
    return f"{counted(len(questions), 'question')} (about {questions.tokens:,} tokens)"

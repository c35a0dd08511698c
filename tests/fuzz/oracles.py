"""What must hold of any input. Each function takes a fuzzer's bytes, and raises if it finds a fault."""

import zlib
from itertools import pairwise
from random import Random

from tests.faults.worlds import baseline
from tests.support import gates

from statecheck import RulesError
from statecheck.assembly import build_checker
from statecheck.judge.examples import run_examples
from statecheck.ruleset.parse import parse_rules
from statecheck.wire.sse import Frame, Framer


def _pieces(whole, data: bytes) -> list:
    random = Random(zlib.crc32(data))
    cuts = sorted(random.choices(range(len(whole) + 1), k=random.choice([1, 10, len(whole)])))
    return [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)])]


def _frames(reads: list[bytes]) -> list[Frame]:
    framer = Framer()
    return [frame for data in reads for frame in framer.feed(data)] + framer.finish()


def stream(data: bytes) -> None:
    reads = _pieces(data, data)
    frames = _frames([data])
    assert b"".join(frame.raw for frame in frames) == data
    assert _frames(reads) == frames
    for mode in ("flag", "block", "correct"):
        out, decision = gates.run(mode, data)
        if decision.crash:
            raise decision.crash
        out_in_pieces, in_pieces = gates.run(mode, reads)
        assert (out_in_pieces, in_pieces.verdict) == (out, decision.verdict)
        decision.verdict.to_json().encode()
        if mode == "flag":
            assert out == data
        elif decision.verdict.findings and decision.verdict.action != "flag":
            released = gates.run("block", out)[1].verdict
            assert released.action != "block", "a wrong claim was released"


def _claims(world: str, data: bytes) -> None:
    text = data.decode(errors="replace")
    whole, split = baseline(world).reading(), baseline(world).reading()
    released = whole.feed(text)
    cleared = [split.feed(piece) for piece in _pieces(text, data)]
    assert cleared == sorted(cleared)
    assert cleared[-1] == released <= len(text)
    review = whole.finish()
    assert split.finish() == review
    for finding in review.findings:
        assert (released if finding.action != "flag" else 0) <= finding.start < finding.end <= len(text)
    baseline(world).verdict("chk_fuzz", [review]).to_json().encode()
    if review.action == "correct":
        assert baseline(world).review(review.corrected(text)).action in ("pass", "flag")


def claims(data: bytes) -> None:
    _claims("none", data)


def claims_with_rules(data: bytes) -> None:
    _claims("shop", data)
    _claims("hire", data)


def rules(data: bytes) -> None:
    text = data.decode(errors="replace")
    try:
        parsed = parse_rules(text)
    except RulesError as error:
        assert str(error)
        return
    assert parse_rules(text).revision == parsed.revision
    list(run_examples(build_checker(parsed)))


TARGETS = {target.__name__: target for target in (stream, claims, claims_with_rules, rules)}

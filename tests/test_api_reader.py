import pytest
from tests.support.offline import MISSED, RIGHT, STATE, WRONG, answer_to

from statecheck import check


def test_the_reader_finds_what_the_built_in_one_cannot():
    assert not check(MISSED, state=STATE).findings
    (finding,) = check(MISSED, state=STATE, reader=answer_to).findings
    assert (finding.certainty, finding.expected) == ("confirmed", 60)
    assert finding.expression == "cart.total + cart.shipping"


def test_a_reply_is_read_though_it_is_no_suspect():
    assert check(RIGHT, state=STATE, reader=answer_to).to_dict()["reader"]["status"] == "read"


def refuse(_messages):
    raise PermissionError("Incorrect API key: sk-123")


@pytest.mark.parametrize(
    ("reader", "failure"),
    [
        (refuse, "the reader raised PermissionError"),
        (lambda _: None, "the reader returned NoneType, not text"),
    ],
)
def test_a_reader_that_fails_leaves_the_built_in_findings(reader, failure):
    verdict = check(WRONG, state=STATE, reader=reader)
    assert (verdict.reason, verdict.reader.failure) == ("reader_failed", failure)
    assert verdict.findings == check(WRONG, state=STATE).findings != ()


async def ask_later(_messages):
    return "{}"


@pytest.mark.parametrize("reader", ["gpt-5", ask_later])
def test_a_reader_that_cannot_be_called_is_refused(reader):
    with pytest.raises(TypeError, match="reader must be a function"):
        check(RIGHT, reader=reader)

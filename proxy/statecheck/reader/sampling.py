"""Which replies the model reader reads."""

from hashlib import blake2b

SUSPECTS, ALL = 0.0, 1.0


def read_share(text: str) -> float:
    """The share that is read of the replies that are not suspects. Raises ValueError."""
    named = {"suspects": SUSPECTS, "all": ALL}
    try:
        share = named[text] if text in named else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError(f"must be suspects, all, or a share from 0 to 1, not {text!r}")
    return share


def is_sampled(key: str, share: float) -> bool:
    """By a hash, so that a second run picks the same replies."""
    digest = blake2b(key.encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest) < share * 2**48

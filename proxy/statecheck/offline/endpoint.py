"""Where the model reader is called."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

DEFAULT_CONCURRENCY, DEFAULT_SECONDS = 4, 120


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Raises ValueError, which quotes neither the URL nor the key."""

    model: str
    url: str
    key: str | None = field(default=None, repr=False)
    concurrency: int = DEFAULT_CONCURRENCY
    seconds: float = DEFAULT_SECONDS

    def __post_init__(self) -> None:
        if not _is_http(self.url):
            raise ValueError("the reader's URL must be http or https, such as https://api.openai.com/v1")
        if not self.seconds > 0:
            raise ValueError("the reader's time limit must be a number above 0")
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise ValueError("the reader's key has a character that a header cannot carry")


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_whole = bool(parts.hostname and parts.hostname.encode("idna")) and parts.port != 0
    except ValueError:
        return False
    return is_whole and parts.scheme in ("http", "https") and url.isprintable() and " " not in url

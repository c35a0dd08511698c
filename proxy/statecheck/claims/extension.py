"""How something that knows more of a conversation than its state does takes part in a hearing."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from statecheck.claims.candidate import Candidate
from statecheck.claims.passage import Passage
from statecheck.claims.reply import Reply
from statecheck.state.conversation import Message, ToolCall


class Extension(Protocol):
    """Serves every reply to one conversation, so it keeps nothing of any."""

    def knows(self, tool: str) -> bool:
        """Whether it can read what the tool does."""

    def warm_up(self) -> None:
        """Do now the work that the first candidate would otherwise wait for."""

    def propose(self, passage: Passage, reply: Reply) -> Iterable[Candidate]:
        """On the latest passage of the reply."""

    def reconsider(self, candidates: Sequence[Candidate], reply: Reply, calls: Sequence[ToolCall]) -> None:
        """Withdraw those of its own candidates that the whole reply, with its tool calls, puts in doubt."""


# Takes the messages before a reply, and whether they are known to be only a part of the conversation.
ExtensionFactory = Callable[[Sequence[Message], bool], Extension]

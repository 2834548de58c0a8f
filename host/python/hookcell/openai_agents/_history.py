"""Takes a turn back out of a session's history.

The SDK stores a turn's input before it calls the model. If that request is denied, what it holds
would have every later request denied too.
"""

from dataclasses import dataclass
from typing import Any, Self

from agents import ItemHelpers, RunContextWrapper, Session
from agents.memory.session import _get_session_wrapper

# So many of the latest items mark the place where a turn begins.
_MARK = 8


@dataclass
class StoredTurn:
    session: Session
    scope: dict[str, Any]
    """What a session that goes by the run's context needs in each call."""
    before: list[Any]
    input: list[Any]

    @classmethod
    async def begin(cls, session: Session, context: Any, input: Any) -> Self:
        given = context if isinstance(context, RunContextWrapper) else RunContextWrapper(context)
        scope: dict[str, Any] = {"wrapper": given} if _get_session_wrapper(session, given) else {}
        before = await session.get_items(_MARK, **scope)
        return cls(session, scope, before, ItemHelpers.input_to_new_input_list(input))

    async def forget(self) -> None:
        """Removes nothing unless the turn's input follows what was there before."""
        items, wanted = await self.session.get_items(**self.scope), self.before + self.input
        starts = range(len(items) - len(wanted), -1, -1) if len(self.before) == _MARK else [0]
        for start in starts:
            if items[start : start + len(wanted)] == wanted:
                for _ in items[start + len(self.before) :]:
                    await self.session.pop_item(**self.scope)
                return

"""One run of an agent: from a request to its answer."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

from .._host import Host
from .._outcome import Blocked, Outcome
from .._session import Session
from .._step import Step
from .values import Message, same


class Response(NamedTuple):
    """A model's answer. Each member is the object that was given, unless it was rewritten."""

    content: Any
    tool_calls: Sequence[Any]


class Run:
    """Judges the steps of one run. Each method returns what to go on with, or raises `Blocked`.

    A value that was not rewritten comes back as the same object, so `is` tells the two apart.
    """

    def __init__(
        self,
        host: Host,
        session: Session,
        options: Mapping[str, Any],
        *,
        blocking: bool = False,
        tools: Iterable[str] | None = None,
        ends_session: bool = False,
        caller_args: Mapping[str, Any] | None = None,
    ) -> None:
        """`tools` is None for a run inside another, whose session is under way.

        `caller_args` are the arguments of the tool call that a sub-agent runs in.
        """
        self.host = host
        self.session = session
        self.options = options
        self.blocking = blocking
        self._startup = None if tools is None else Step.agent_startup(tools)
        self._ends_session = ends_session
        self.caller_args = caller_args

    async def judge(self, step: Step) -> Outcome:
        """The outcome of any step. It raises nothing on a deny."""
        if self.blocking:
            return self.session.judge(step)
        return await self.session.judge_async(step)

    async def start(self) -> None:
        """Emits `agent_startup`, unless this run is inside another."""
        if self._startup is None:
            return
        outcome = await self.judge(self._startup)
        try:
            _ = outcome.target
        except Blocked as blocked:
            await self.end(blocked)
            raise

    async def end(self, error: BaseException | None = None) -> None:
        """Emits `agent_shutdown` once, if no later run can use this session."""
        if not self._ends_session:
            return
        self._ends_session = False
        if isinstance(error, asyncio.CancelledError | KeyboardInterrupt | GeneratorExit):
            await self.judge(Step.agent_shutdown("cancelled"))
        else:
            await self.judge(Step.agent_shutdown("completed" if error is None else "error"))

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        await self.end(error)

    async def input(
        self, content: Any, role: Literal["user", "system", "external"] = "user"
    ) -> Any:
        """Judges a message that arrives, and returns its content."""
        if self.caller_args is not None:
            # A model wrote this request, so it must not count as the user's word. As an argument
            # it has been judged, and judging it as external text would void its placeholders.
            if content in self.caller_args.values():
                return content
            role = "external"
        return await self._content(Step.input(content, role), content)

    async def request(self, model: str, messages: Sequence[Message]) -> Sequence[Message]:
        """Judges all that a model is about to get, with the system prompt."""
        outcome = await self.judge(Step.pre_model_call(model, messages))
        return messages if outcome and not outcome.rewritten else outcome.target

    async def response(
        self,
        model: str,
        content: Any,
        tool_calls: Sequence[Any] = (),
        finish_reason: str | None = None,
        *,
        is_output: bool = True,
    ) -> Response:
        """Judges a model's answer, and then any content at `output`, as the stream gate does.

        Text beside a tool call counts, since applications show it. With `is_output=False` the
        caller emits `output` itself, as for a structured answer.
        """
        reason = finish_reason or ("tool_calls" if tool_calls else "stop")
        outcome = await self.judge(Step.post_model_call(model, content or None, tool_calls, reason))
        if not outcome or outcome.rewritten:
            target = outcome.target
            content = content if same(content or None, target["content"]) else target["content"]
            if not same(tool_calls, target["tool_calls"]):
                tool_calls = target["tool_calls"]
        if is_output and (content or not tool_calls):
            content = await self.output(content)
        return Response(content, tool_calls)

    async def output(self, content: Any) -> Any:
        """Judges what is about to go to the caller."""
        return await self._content(Step.output(content), content)

    async def _content(self, step: Step, content: Any) -> Any:
        outcome = await self.judge(step)
        return content if outcome and not outcome.rewritten else outcome.target["content"]

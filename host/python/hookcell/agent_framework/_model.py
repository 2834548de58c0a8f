"""One call of a model."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

from agent_framework import (
    ChatContext,
    ChatMiddleware,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    Message,
    ResponseStream,
)

from .._agent import Piece, Reply, Run, rewrite_each
from .._agent.blocks import TEXT, THINKING
from . import _messages as messages

_KINDS = {"text": TEXT, "text_reasoning": THINKING}


class ModelGuard(ChatMiddleware):
    """The model calls of one run."""

    def __init__(self, run: Run) -> None:
        self._run = run

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        options = dict(context.options or {})
        model = options.get("model") or getattr(context.client, "model", None)
        model = str(model or type(context.client).__name__)
        context.messages = messages.close_calls(context.messages)
        await self._judge_request(model, context, options)
        await call_next()
        reply, format = Reply(self._run, model), options.get("response_format")
        if isinstance(context.result, ResponseStream):
            context.result = _gated(reply, context.result, format)
        elif context.result is not None:
            context.result, _ = await _judge_reply(reply, context.result, format)

    async def _judge_request(
        self, model: str, context: ChatContext, options: dict[str, Any]
    ) -> None:
        instructions = options.pop("instructions", None) or []
        texts = [instructions] if isinstance(instructions, str) else list(instructions)
        system = [Message("system", texts)] if texts else []
        originals = system + messages.split_results(context.messages)
        shown = [messages.show(it) for it in originals]
        judged = await self._run.request(model, shown)
        if judged is shown:
            return
        rewritten = rewrite_each(originals, shown, judged, messages.rebuild)
        if system and rewritten and rewritten[0].role == "system":
            first = rewritten.pop(0)
            options["instructions"] = instructions if first is system[0] else first.text
        context.messages, context.options = rewritten, options


def keep_innermost(client: ChatMiddlewareLayer[Any]) -> None:
    """Makes `client` run a `ModelGuard` after all other chat middleware.

    An agent puts its own last, which loads the history and stores each reply. There it would send
    messages that were not judged, and store a reply before its verdict.
    """
    if "_get_chat_middleware_pipeline" not in vars(client):
        vars(client)["_get_chat_middleware_pipeline"] = functools.partial(_pipeline, client)


def _pipeline(client: ChatMiddlewareLayer[Any], middleware: Sequence[Any]) -> Any:
    ordered = sorted(middleware, key=lambda it: isinstance(it, ModelGuard))
    return type(client)._get_chat_middleware_pipeline(client, ordered)


async def _judge_reply(
    reply: Reply, response: ChatResponse[Any], format: Any
) -> tuple[ChatResponse[Any], list[Piece]]:
    contents = [content for message in response.messages for content in message.contents]
    originals = list(filter(messages.is_content, contents))
    blocks, calls = [messages.block_of(it) for it in originals], messages.calls_of(contents)
    finish = reply.finish if format is None else reply.finish_structured
    judged = await finish(blocks, calls, response.finish_reason)
    if judged.blocks is blocks and judged.tool_calls is calls:
        return response, judged.rest
    kept = rewrite_each(originals, blocks, judged.blocks, messages.from_block)
    kept = [content for content, block in zip(kept, judged.blocks, strict=True) if block]
    kept += messages.rebuild_calls(contents, judged.tool_calls)
    kept += [it for it in contents if not messages.is_content(it) and not messages.is_call(it)]
    first = response.messages[0] if response.messages else Message("assistant", [])
    # A new response, since the old one holds the raw text in its value and its provider's data.
    rewritten: ChatResponse[Any] = ChatResponse(
        messages=[messages.with_contents(first, kept)],
        response_id=response.response_id,
        conversation_id=response.conversation_id,
        model=response.model,
        created_at=response.created_at,
        finish_reason=response.finish_reason,
        usage_details=response.usage_details,
        continuation_token=response.continuation_token,
        response_format=format,
    )
    return rewritten, judged.rest


def _gated(reply: Reply, stream: ResponseStream[Any, Any], format: Any) -> ResponseStream[Any, Any]:
    """Only prose streams. Tool calls and a structured answer wait for the whole reply's verdict."""
    final: list[ChatResponse[Any]] = []

    async def updates() -> AsyncIterator[ChatResponseUpdate]:
        async with reply, stream:
            async for kind, text, origin in _prose(stream):
                if format is None:
                    for piece in await reply.push(kind, text, origin):
                        yield _update(piece)
            response, rest = await _judge_reply(reply, await stream.get_final_response(), format)
        final.append(response)
        for piece in rest:
            yield _update(piece)
        for update in response.to_updates():
            if format is None:
                update.contents = list(filter(None, map(_unstreamed, update.contents)))
            yield update

    return ResponseStream(updates(), finalizer=lambda _: final[0])


async def _prose(stream: ResponseStream[Any, Any]) -> AsyncIterator[tuple[str, str, Any]]:
    """Each new chunk of text or thinking: its kind, its text, and its update and content."""
    appended: dict[str, list[str]] = {TEXT: [], THINKING: []}
    async for update in stream:
        for content in update.contents:
            if not (kind := _KINDS.get(content.type)):
                continue
            text = content.text or ""
            if content.merge_mode == "replace":  # It repeats the chunks that came before it.
                start, appended[kind] = "".join(appended[kind]), []
                text = text.removeprefix(start) if text.startswith(start) else ""
            else:
                appended[kind].append(text)
            if text or content.protected_data or content.id:
                yield kind, text, (update, content)


def _update(piece: Piece) -> ChatResponseUpdate:
    content = Content("text" if piece.kind == TEXT else "text_reasoning", text=piece.text)
    if piece.origin is None:
        return ChatResponseUpdate(role="assistant", contents=[content])
    update, source = piece.origin
    content.id, content.additional_properties = source.id, dict(source.additional_properties)
    if piece.ends_intact:  # A signature holds only for the text that the provider wrote.
        content.protected_data = source.protected_data
    return ChatResponseUpdate(
        role="assistant",
        contents=[content],
        message_id=update.message_id,
        response_id=update.response_id,
        model=update.model,
        created_at=update.created_at,
    )


def _unstreamed(content: Content) -> Content | None:
    """What the pieces have not carried: of prose, only its citations."""
    if content.type not in _KINDS:
        return content
    annotations = content.annotations
    return Content(content.type, text="", annotations=annotations) if annotations else None

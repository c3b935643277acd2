"""Pydantic AI: `Agent(model, capabilities=[GuardCapability(guard)])`."""

from __future__ import annotations

import dataclasses
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from pydantic_ai import ApprovalRequired, CallDeferred, RunContext, ToolReturn
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessagesTypeAdapter, ToolCallPart
from pydantic_ai.tools import ToolDefinition

from ._attempt import Outcome, Substitute
from ._channel import Channel
from ._decorator import SessionChoice
from ._drivers import run_async
from ._framework import Binding
from ._options import Options
from ._session import Guard
from ._values import is_plain

if TYPE_CHECKING:
    from pydantic_ai.models import ModelRequestContext
    from typing_extensions import Unpack


class GuardCapability(AbstractCapability[Any]):
    """Guards every tool of an agent. The session is the run's `conversation_id` unless `session` says otherwise."""

    def __init__(self, guard: Guard, *, session: SessionChoice = None, **options: Unpack[Options]) -> None:
        super().__init__()
        self._binding = Binding(guard, session, options)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        channel = self._channel(ctx)
        await run_async(channel.link, self._binding.feed(channel, None, _history(ctx)))
        return request_context

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        channel = self._channel(ctx)
        # The model's own arguments: the validated ones may be objects, or one object in place of them all.
        arguments = call.args_as_dict()
        proposed = {"name": call.tool_name, "arguments": arguments, "id": call.tool_call_id}
        attempt = self._binding.attempt(channel, proposed, tool_def.description or "", tool_def.parameters_json_schema)
        attempt.editable = is_plain(args) and args.keys() >= arguments.keys()
        attempt.history, attempt.suspends = _history(ctx), (ApprovalRequired, CallDeferred)
        returned: list[Any] = []

        def read(result: Any) -> tuple[Outcome, Any]:
            returned.append(result)
            if not isinstance(result, ToolReturn):
                return "ok", result
            return "ok", result.return_value if result.content is None else [result.return_value, result.content]

        attempt.read = read
        flow = attempt.run(lambda ruled: handler(args if ruled is arguments else ruled))
        result = await run_async(channel.link, flow)
        if not isinstance(result, Substitute):
            return result
        if returned and isinstance(returned[0], ToolReturn):
            return dataclasses.replace(returned[0], return_value=str(result), content=None)
        return str(result)

    def _channel(self, ctx: RunContext[Any]) -> Channel:
        return self._binding.channel(ctx.conversation_id or ctx.run_id, ctx.deps)


def _history(ctx: RunContext[Any]) -> list[Any]:
    return list(ModelMessagesTypeAdapter.dump_python(ctx.messages, mode="json", fallback=str))

"""LangChain and LangGraph: `create_agent(model, tools, middleware=[GuardMiddleware(guard)])`."""

from __future__ import annotations

import copy
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, cast

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt

from ._attempt import Outcome, Substitute
from ._channel import Channel
from ._decorator import SessionChoice
from ._drivers import Flow, run, run_async
from ._framework import Binding
from ._link import Link
from ._options import Options
from ._ruling import Ruling
from ._session import Guard

if TYPE_CHECKING:
    from typing_extensions import Unpack

Result = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """Guards every tool of an agent. The session is the run's `thread_id` unless `session` says otherwise.

    With `interrupt`, an escalation pauses the graph. Resume it with `True`, `False` or `{tool_call_id: answer}`.
    """

    def __init__(
        self, guard: Guard, *, session: SessionChoice = None, interrupt: bool = False, **options: Unpack[Options]
    ) -> None:
        if interrupt and "approve" in options:
            raise TypeError("give approve or interrupt, not both")
        self._binding = Binding(guard, session, options)
        self._interrupts = interrupt

    # The user's words are entered before any other middleware can summarise them away.
    def before_agent(self, state: Any, runtime: Any) -> None:
        run(*self._feed(state, runtime, None))

    async def abefore_agent(self, state: Any, runtime: Any) -> None:
        await run_async(*self._feed(state, runtime, None))

    def wrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        run(*self._feed(request.state, request.runtime, request.system_prompt))
        return handler(request)

    async def awrap_model_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        await run_async(*self._feed(request.state, request.runtime, request.system_prompt))
        return await handler(request)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        channel = self._channel(request.state, request.runtime)
        return run(channel.link, self._guarded(channel, request, handler))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        channel = self._channel(request.state, request.runtime)
        return await run_async(channel.link, self._guarded(channel, request, handler))

    def _channel(self, state: Any, runtime: Any) -> Channel:
        messages, thread = _messages(state), get_config().get("configurable", {}).get("thread_id")
        conversation = thread or (messages[0].id if messages else None)
        return self._binding.channel(conversation, runtime.context)

    def _feed(self, state: Any, runtime: Any, instructions: str | None) -> tuple[Link, Flow[None]]:
        channel = self._channel(state, runtime)
        return channel.link, self._binding.feed(channel, instructions, _messages(state))

    def _guarded(self, channel: Channel, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Flow[Result]:
        asked, messages = request.tool_call, _messages(request.state)
        function = convert_to_openai_function(request.tool) if request.tool else {}
        call = {"name": asked["name"], "arguments": asked["args"], "id": asked["id"]}
        attempt = self._binding.attempt(channel, call, function.get("description", ""), function.get("parameters"))
        attempt.editable, attempt.suspends, attempt.history = True, (GraphBubbleUp,), messages
        # Models reuse call ids, but a message's id is the graph's own.
        source = next((message for message in reversed(messages) if isinstance(message, AIMessage)), None)
        attempt.key = f"{source.id if source and source.id else len(messages)}/{asked['id']}"
        if self._interrupts:
            attempt.settings = copy.copy(attempt.settings)
            attempt.settings.approve = lambda ruling: _ask(ruling, asked["id"], len(source.tool_calls) if source else 1)
        returned: list[Any] = []

        def read(result: Any) -> tuple[Outcome, Any]:
            returned.append(result)
            message = _own_message(result, asked["id"])
            return ("ok", "") if message is None else ("failed" if message.status == "error" else "ok", message.content)

        attempt.read = read
        result = yield from attempt.run(lambda args: handler(request.override(tool_call={**asked, "args": args})))
        if not isinstance(result, Substitute):
            return cast(Result, result)
        if returned and (message := _own_message(returned[0], asked["id"])):
            message.content = str(result)
            return cast(Result, returned[0])
        status = "success" if result.ran_well else "error"
        return ToolMessage(str(result), tool_call_id=asked["id"], name=asked["name"], status=status)


def _messages(state: Any) -> list[BaseMessage]:
    if isinstance(state, list):
        return state
    return list(state.get("messages", ()) if isinstance(state, Mapping) else getattr(state, "messages", ()))


def _own_message(result: Any, call_id: str | None) -> ToolMessage | None:
    messages = _messages(result.update or {}) if isinstance(result, Command) else [result]
    return next((it for it in messages if isinstance(it, ToolMessage) and it.tool_call_id == call_id), None)


def _ask(ruling: Ruling, call_id: str | None, calls_in_turn: int) -> bool:
    """Pauses the graph until it is resumed with an answer that can only be meant for this call."""
    # Calls that share one task get its resume values by position, so a bare answer could be a sibling's.
    has_own_task = get_config().get("metadata", {}).get("langgraph_path", ("",))[0] == "__pregel_push"
    question = {"tool_call_id": call_id, "tool": ruling.tool, "arguments": ruling.arguments}
    while True:
        answer = interrupt({**question, "reasons": [reason.message for reason in ruling.reasons]})
        if isinstance(answer, Mapping):
            if call_id in answer:
                return answer[call_id] is True
        elif has_own_task or calls_in_turn == 1:
            return answer is True

"""The OpenAI Agents SDK: `agent = guard_agent(agent, guard)`."""

from __future__ import annotations

import copy
import dataclasses
import json
import uuid
import weakref
from typing import TYPE_CHECKING, Any

from agents import Agent, AgentHooks, FunctionTool, Handoff, RunContextWrapper, Tool, handoff
from agents.tool import resolve_function_tool_failure_error_function, set_function_tool_failure_error_function
from agents.tool_context import ToolContext

from ._attempt import Outcome, Substitute
from ._channel import Channel
from ._decorator import SessionChoice
from ._drivers import run_async
from ._errors import ToolRefused
from ._framework import Binding
from ._options import Options
from ._session import Guard
from ._values import parsed

if TYPE_CHECKING:
    from typing_extensions import Unpack

# These run on this machine, through no seam at which a call could be stopped.
_UNGUARDABLE = ("ComputerTool", "CustomTool", "ShellTool", "LocalShellTool", "ApplyPatchTool")


def guard_agent(
    agent: Agent[Any], guard: Guard, *, session: SessionChoice = None, **options: Unpack[Options]
) -> Agent[Any]:
    """A copy of `agent` whose function and MCP tools are guarded, as are those of the agents that it hands off to.

    Each run is a session of its own unless `session` says otherwise.
    """
    return _Guarding(Binding(guard, session, options)).agent(agent)


class _Guarding:
    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._copies: dict[int, tuple[Agent[Any], Agent[Any]]] = {}
        self._runs: dict[int, str] = {}

    def agent(self, original: Agent[Any]) -> Agent[Any]:
        if id(original) in self._copies:
            return self._copies[id(original)][1]
        for tool in original.tools:
            if type(tool).__name__ in _UNGUARDABLE:
                raise TypeError(f"a {type(tool).__name__} cannot be guarded; make it a function tool")

        async def get_all_tools(agent: Agent[Any], context: RunContextWrapper[Any]) -> list[Tool]:
            tools = await type(original).get_all_tools(agent, context)
            return [self._tool(tool) if isinstance(tool, FunctionTool) else tool for tool in tools]

        handoffs = [self._handoff(it if isinstance(it, Handoff) else handoff(it)) for it in original.handoffs]
        guarded = original.clone(hooks=self._hooks(original.hooks), handoffs=handoffs)
        # A subclass, so that MCP tools are covered too, and so that a later `clone` is still guarded.
        guarded.__class__ = type(type(original).__name__, (type(original),), {"get_all_tools": get_all_tools})
        self._copies[id(original)] = (original, guarded)
        return guarded

    def _handoff(self, original: Handoff[Any, Any]) -> Handoff[Any, Any]:
        async def on_invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return self.agent(await original.on_invoke_handoff(context, arguments))

        return dataclasses.replace(original, on_invoke_handoff=on_invoke)

    def _hooks(self, own: Any) -> Any:
        # A tool's context holds only the run's first input, so the conversation is taken on its way to the model.
        hooks = AgentHooks() if own is None else own

        async def on_llm_start(context: RunContextWrapper[Any], agent: Any, system: str | None, items: Any) -> None:
            channel = self._channel(context)
            await run_async(channel.link, self._binding.feed(channel, system, items))
            await hooks.on_llm_start(context, agent, system, items)

        combined: Any = AgentHooks()
        vars(combined).update({name: getattr(hooks, name) for name in dir(AgentHooks()) if name.startswith("on_")})
        combined.on_llm_start = on_llm_start
        return combined

    def _channel(self, context: RunContextWrapper[Any]) -> Channel:
        # A run has no id, but all of its contexts share one count of usage.
        run = id(context.usage)
        if run not in self._runs:
            self._runs[run] = uuid.uuid4().hex
            weakref.finalize(context.usage, self._runs.pop, run)
        return self._binding.channel(self._runs[run], context.context)

    def _tool(self, original: FunctionTool) -> FunctionTool:
        guarded = copy.copy(original)
        guarded.on_invoke_tool = lambda context, arguments: self._invoke(original, context, arguments)
        return guarded

    async def _invoke(self, original: FunctionTool, context: ToolContext[Any], written: str) -> Any:
        channel, arguments = self._channel(context), parsed(written or "{}")
        call = {"name": original.name, "arguments": arguments, "id": context.tool_call_id}
        attempt = self._binding.attempt(channel, call, original.description, original.params_json_schema)
        outcome: Outcome = "ok"

        # The SDK turns a tool's exception into ordinary text, which must not pass for a success.
        def on_failure(context: RunContextWrapper[Any], error: Exception) -> Any:
            nonlocal outcome
            outcome = "failed"
            describe = resolve_function_tool_failure_error_function(original, context)
            if describe is None or isinstance(error, ToolRefused):
                raise error
            return describe(context, error)

        tool = set_function_tool_failure_error_function(copy.copy(original), on_failure)
        attempt.editable, attempt.read = True, lambda result: (outcome, result)
        flow = attempt.run(
            lambda ruled: tool.on_invoke_tool(context, written if ruled is arguments else json.dumps(ruled))
        )
        result = await run_async(channel.link, flow)
        return str(result) if isinstance(result, Substitute) else result

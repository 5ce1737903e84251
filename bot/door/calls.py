"""The routes that hand a call to the dispatcher as it is: tools, and the outcome of a proposal."""

import uuid
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_snake

from bot.door.notify import Notify
from bot.door.route import BASE, PAGE_LASTS, Asked, HeaderText, Route, Shown, Success, Visit, optional
from tools.core.actions.dispatcher import Call
from tools.core.actions.pending import Pending
from tools.core.actions.proposals import State, StepState
from tools.core.caller import DOOR_SCOPES
from tools.core.errors import Code, Failure
from tools.core.tool import Json, Tool, WriteTool

_ONLY_ADD = ("reminder_create", "calendar_create", "mail_compose")
_PROPOSES = " This only shows the owner a card: nothing is done before their tap. The pending tool tells the outcome."
_PENDING = "Your proposals: list them with their outcomes, show the outcome of one, or cancel one."


class ToolJson(Success):
    model_config = ConfigDict(alias_generator=to_snake)


class Described(BaseModel):
    name: str
    description: str
    input_schema: Json
    read_only: bool
    destructive: bool


class Tools(ToolJson):
    items: list[Described]
    next_cursor: None = None


class ToolCall(Asked):
    name: str
    key: HeaderText | None = Field(None, alias="Idempotency-Key")
    body: Json = Field(default_factory=dict)


class ToolResult(ToolJson):
    """A read has items. A write has the status awaiting_owner and a proposal_id."""

    model_config = ConfigDict(extra="allow")

    status: Literal["awaiting_owner", "partial"] | None = optional()
    proposal_id: str | None = optional()

    def http_status(self) -> int:
        return 202 if self.proposal_id else 200


class Accepted(Success):
    """The owner has a card, and nothing is done yet."""

    status: Literal["awaiting_owner"] = "awaiting_owner"
    operation_id: str

    def headers(self) -> dict[str, str]:
        return {"Location": f"{BASE}/operations/{self.operation_id}"}

    def http_status(self) -> int:
        return 202


class ById(Asked):
    id: str


class StepOutcome(Shown):
    tool: str
    status: StepState
    id: str | None = optional()
    version: str | None = optional()
    reason: str | None = optional()


class Operation(Success):
    operation_id: str = Field(description="Another than was asked for, if that card was drawn anew or corrected.")
    status: State
    scheduled_for: str | None = optional()
    items: list[StepOutcome]


async def dispatch(visit: Visit, tool: str, arguments: Json, key: str | None = None) -> Json:
    return await visit.services.dispatcher.call(visit.context.caller, Call(tool, arguments, key or uuid.uuid4().hex))


def _reachable(tool: Tool[Any]) -> bool:
    return tool.scope is None or tool.scope in DOOR_SCOPES


def described(visit: Visit) -> list[Described]:
    held = [tool for tool in visit.services.toolbox if visit.context.caller.holds(tool.scope)]
    has_cards = any(isinstance(tool, WriteTool) for tool in held)
    return [_described(tool, has_cards) for tool in held]


def _described(tool: Tool[Any], has_cards: bool) -> Described:
    schema = tool.schema()
    # It ends a turn of the chat, and means nothing here.
    schema["properties"].pop("last", None)
    # No token may use it.
    schema["properties"].pop("attach", None)
    description = tool.description
    read_only = True
    destructive = False
    if isinstance(tool, Pending):
        description = _PENDING
        read_only = not has_cards
    elif isinstance(tool, Notify):
        read_only = False
    elif isinstance(tool, WriteTool):
        description += _PROPOSES
        read_only = False
        destructive = tool.name not in _ONLY_ADD
    return Described(
        name=tool.name, description=description, input_schema=schema, read_only=read_only, destructive=destructive
    )


async def _list(visit: Visit, asked: Asked) -> Tools:
    return Tools(items=described(visit))


async def _call(visit: Visit, asked: ToolCall) -> ToolResult:
    tool = visit.services.toolbox.get(asked.name)
    arguments = dict(asked.body)
    if tool is None or not _reachable(tool):
        raise Failure(Code.NOT_FOUND, "There is no such tool.")
    visit.context.caller.require(tool.scope)
    # A tool's own cursor is bound to its arguments. This adds the token, the zone and an expiry.
    query = [tool.name, arguments.get("zone") or visit.context.zone.key]
    if (cursor := arguments.get("cursor")) and isinstance(cursor, str):
        arguments["cursor"] = visit.verify(query, cursor)
    body = await dispatch(visit, tool.name, arguments, asked.key)
    if body.get("next_cursor"):
        body["next_cursor"] = visit.sign(query, body["next_cursor"], PAGE_LASTS)
    return ToolResult(**body)


async def _operation(visit: Visit, asked: ById) -> Operation:
    [card] = (await dispatch(visit, Pending.name, {"action": "show", "id": asked.id}))["items"]
    return Operation(
        operation_id=card["id"], status=card["status"], scheduled_for=card.get("scheduled_for"), items=card["steps"]
    )


CALL = Route("POST", "/tools/{name}", None, "Call a tool", ToolCall, _call, ToolResult)
ROUTES = [
    Route("GET", "/tools", None, "The tools that this token may call", Asked, _list, Tools),
    CALL,
    Route("GET", "/operations/{id}", None, "What has become of a proposal", ById, _operation, Operation),
]

"""What a tool is: one argument model, one scope, and either a read or a planned write."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Annotated, Any, Generic, TypeVar
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, PlainSerializer, SerializationInfo, field_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from tools.core.caller import Caller
from tools.core.errors import Code, Failure
from tools.core.outbox.message import Action, Button, Message, Text, lines
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import deferred, english, tr
from tools.core.time.times import parse_bound
from tools.core.time.zones import Whereabouts, parse_zone

Json = dict[str, Any]

_COMPARING = "comparing"
_LIMITS = ("minLength", "maxLength", "minItems", "maxItems", "minimum", "exclusiveMinimum", "maximum")


@dataclass(frozen=True)
class Context:
    caller: Caller
    now: datetime
    where: Whereabouts

    @property
    def zone(self) -> ZoneInfo:
        return self.where.at(self.now)

    def zone_for(self, named: str | None, time: str | None, field: str) -> ZoneInfo:
        """The zone named, else the one that the owner will be in at that time: a trip may be over by then."""
        if named:
            return parse_zone(named)
        if not time:
            return self.zone
        return self.where.at(max(self.now, parse_bound(time, self.zone, field)))


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)


class FinalArguments(Arguments):
    """Of a tool that can put the whole answer before the owner."""

    last: bool = False


class WriteArguments(FinalArguments):
    replaces: str | None = None


def _unless_comparing(text: str, info: SerializationInfo) -> str:
    if info.context == _COMPARING:
        return ""
    return text


# Words in a change that only the owner reads, in their language. Nothing that leaves is made from them.
OwnerText = Annotated[str, PlainSerializer(_unless_comparing)]


class Change(BaseModel):
    """The exact payload of a write, with the version that it is based on. It is stored, so fields are only added."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    # The mail that code made it from.
    made_from: str | None = None

    def for_comparing(self) -> str:
        """The same for the same write in any language, so that a repeated request finds its card."""
        return self.model_dump_json(context=_COMPARING)


@dataclass(frozen=True)
class Result:
    items: list[Json]
    next_cursor: str | None = None
    # Further members of the result object, such as a `partial` status.
    more: Json = field(default_factory=dict)
    # The call put something before the owner, so a turn that ends on it has answered.
    shown: bool = False
    # The ids of the mail that it tells of, so that what is made from it can be hidden with that mail.
    sources: Sequence[str] = ()


@dataclass(frozen=True)
class Planned:
    """A change, as JSON, and the tool that applies it."""

    tool: str
    change: Json


@dataclass(frozen=True)
class Choice:
    """A button of a card: a way to approve it, or a variant such as Reply all."""

    name: str
    label: str


class Outcome(BaseModel, frozen=True):
    """What a write did: the owner's receipt, the caller's item, and the change that takes it back."""

    receipt: Text
    item: Json
    undo: Planned | None = None
    # A question that follows from the write, sent after the receipt.
    offer: Message | None = None
    # Under the receipt, beside Undo.
    buttons: tuple[Button, ...] = ()
    # It was so already, which leaves nothing to take back.
    unchanged: bool = False
    # What was left undone, for the caller. The receipt says it in its own words.
    shortfall: str | None = None

    @field_validator("item", "shortfall", mode="before")
    @classmethod
    def _for_the_caller(cls, value: object) -> object:
        return english(value)


class Superseded(Failure):
    """What a change was based on has moved on. Nothing was written, and `fresh` is the same intent planned anew."""

    def __init__(self, message: str, fresh: Sequence[Planned], question: str) -> None:
        super().__init__(Code.VERSION_CONFLICT, message)
        self.fresh = fresh
        self.question = question


class Undo(Action):
    action = "undo"
    # Each is a tool's name and its change.
    steps: list[tuple[str, Json]]


def undo_button(outcomes: Sequence[Outcome]) -> list[Button]:
    """An Undo for all of `outcomes`, or none if one of them cannot be taken back."""
    steps = []
    for outcome in reversed(outcomes):
        if outcome.unchanged:
            continue
        if outcome.undo is None:
            return []
        steps.append((outcome.undo.tool, outcome.undo.change))
    if not steps:
        return []
    return [Undo(steps=steps).button(tr("Undo"), once=True)]


def further_buttons(outcomes: Sequence[Outcome]) -> list[Button]:
    """Those that go beside Undo, each once."""
    buttons: list[Button] = []
    for outcome in outcomes:
        buttons += [button for button in outcome.buttons if button not in buttons]
    return buttons


class Tap(Enum):
    """When a write from the chat needs a tap. A typed command never does, and routines and the door always do."""

    NEVER = auto()
    # If this turn has read any.
    AFTER_OUTSIDE_TEXT = auto()
    # If there is any in the model's context.
    WITH_OUTSIDE_TEXT = auto()
    ALWAYS = auto()


A = TypeVar("A", bound=Arguments)
C = TypeVar("C", bound=Change)


class Tool(ABC, Generic[A]):
    name: str
    description: str
    arguments: type[A]
    # None is open to every caller.
    scope: str | None
    # False for one that no caller names, since it only serves a part of another's calls.
    offered = True
    # The chat's model is not told of it.
    door_only = False
    # Arguments that it accepts and that the chat's model is not told of, since they would mislead it or never serve it.
    unlisted: Collection[str] = ()
    # What follows its description for the chat's model, since it does not hold at the door.
    chat_only = ""

    def schema(self) -> Json:
        schema = self.arguments.model_json_schema(schema_generator=_LeanSchema)
        del schema["title"]
        return schema

    def chat_schema(self) -> Json:
        """Without limits: they are checked all the same, and some servers cannot make a grammar of a large one."""
        schema = self.schema()
        del schema["additionalProperties"]
        schema["properties"] = {
            name: {key: value for key, value in described.items() if key not in _LIMITS}
            for name, described in schema["properties"].items()
            if name not in self.unlisted
        }
        return schema


class ReadTool(Tool[A]):
    @abstractmethod
    async def read(self, arguments: A, context: Context) -> Result: ...


class WriteTool(Tool[A], Generic[A, C]):
    change: type[C]
    # A deferred message for the owner when a call fails, like "I did not add the event."
    not_done: str
    tap = Tap.ALWAYS
    # Writes of one group, asked for in one step, share a card.
    group: str | None = None
    # The deferred label for one more try after a lost answer.
    again = deferred("Try again")
    # The action that gets a file with which the owner replies to its card.
    takes_files: str | None = None
    # A failure after the tap is an open item, since someone else is waiting for the write.
    must_arrive = False

    @abstractmethod
    async def plan(self, arguments: A, context: Context) -> C:
        """Turn arguments into a change, refusing all that can be known to fail. It changes nothing."""

    @abstractmethod
    def summary(self, change: C, zone: ZoneInfo) -> str:
        """The change in one line, for lists and closed cards."""

    @abstractmethod
    def card(self, change: C, zone: ZoneInfo) -> Text:
        """The whole change, as the owner will approve it."""

    @abstractmethod
    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        """The ways to approve a card whose first step is this tool's, likeliest first."""

    async def together(self, changes: Sequence[Change], context: Context) -> Sequence[Change]:
        """Several changes that share a card, in the same order, each as it is in view of the others."""
        return changes

    def served_by(self, arguments: A) -> "WriteTool[A, Any]":
        """The tool that plans and applies this call. It is another where the call is a different kind of write."""
        return self

    def tap_for(self, change: C) -> Tap:
        return self.tap

    def time_of(self, change: C, zone: ZoneInfo) -> datetime | None:
        """The time that it is about. After that, its card is no longer worth a tap."""
        return None

    def name_of(self, change: C, zone: ZoneInfo) -> str:
        """A word or two, for a button."""
        return self.summary(change, zone)

    def is_destructive(self, change: C) -> bool:
        """Whether it deletes or calls off something. The buttons that approve it are then red."""
        return False

    def unsaved(self, change: C) -> Text | None:
        """Words that would be lost if the write failed after its tap. The receipt then shows them."""
        return None

    async def may_tell_model(self, db: Reader) -> bool:
        """Whether a model may be told what a card says that it did not ask for itself."""
        return True

    def variants(self, change: C) -> Sequence[Choice]:
        """Other forms of a card of one step, which `revise` makes."""
        return ()

    def buttons(self, change: C) -> Sequence[Button]:
        """Further buttons for a card of one step. They neither approve nor change it."""
        return ()

    async def revise(self, tx: Tx, change: C, variant: str | None) -> C:
        """The change as a new card should show it now."""
        return change

    async def accept(self, db: Reader, change: C, choice: str) -> datetime | None:
        """At the tap: raise if the choice is not allowed any more, and return its time if it is for later."""
        return None

    def shows_outside_text(self, change: C) -> bool:
        return change.made_from is not None

    def sources(self, change: C) -> Sequence[str]:
        """The mail that its card tells of."""
        return [change.made_from] if change.made_from else []

    def planned(self, change: C) -> Planned:
        return Planned(self.name, change.model_dump(mode="json"))

    def steps(self, change: C) -> list[Planned]:
        """More than one where a change takes several writes, each with its own outcome."""
        return [self.planned(change)]

    def needs_step_before(self, change: C) -> bool:
        return False


class LocalWrite(WriteTool[A, C]):
    """A write to our own database, which commits together with its record."""

    @abstractmethod
    async def apply(self, tx: Tx, change: C, zone: ZoneInfo) -> Outcome: ...

    def shares_receipt(self, change: C) -> bool:
        """Whether it commits with this tool's other such writes of the step, under one receipt and one Undo."""
        return False

    def joint_receipt(self, done: Sequence[tuple[C, Outcome]]) -> Text:
        return lines(*(outcome.receipt for _, outcome in done), between="\n\n")


@dataclass(frozen=True)
class Attempt:
    # Stored before the write and the same on every try, so it can name the write at the provider.
    key: str
    choice: str
    zone: ZoneInfo
    # No try was made before this.
    since: datetime
    # Its time has come, long after the tap.
    scheduled: bool = False


class OutwardWrite(WriteTool[A, C]):
    """A write to another system. It only ever runs from an approved proposal."""

    @abstractmethod
    async def apply(self, change: C, attempt: Attempt) -> Outcome:
        """Recheck access and version, then write once. Raise `UNCERTAIN` if the write may have happened."""

    @abstractmethod
    async def look_up(self, change: C, attempt: Attempt) -> Outcome | None:
        """Find a write whose answer was lost. None proves nothing."""


class _LeanSchema(GenerateJsonSchema):
    """Leaves out titles, defaults and null branches: the schemas are sent with every model call."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

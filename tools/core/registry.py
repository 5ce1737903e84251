"""All that the features offer, by name. Names are stored in owners' databases, so each must be unique."""

from collections.abc import Iterable
from typing import Any, TypeVar

from tools.core.actions.toolbox import Toolbox
from tools.core.caller import Caller
from tools.core.errors import StartError
from tools.core.feature import Command, Feature, FileKind, FileReader, LookUp, OnTap, PastedSecret
from tools.core.jobs.scheduler import JobKind
from tools.core.open_items.item import ItemSource
from tools.core.storage.preferences import Preference
from tools.core.tool import Tool

T = TypeVar("T")


class Registry:
    """It starts empty, since features need the dispatcher and the dispatcher needs their tools."""

    def __init__(self) -> None:
        self._tools: dict[str, Tool[Any]] = {}
        self.toolbox = Toolbox(self._tools)
        self.features: list[Feature] = []
        self.commands: dict[str, Command] = {}
        self.actions: dict[str, OnTap[Any]] = {}
        self.jobs: dict[str, JobKind] = {}
        self.preferences: dict[str, Preference[Any]] = {}
        self.pasted_secrets: dict[str, PastedSecret] = {}
        self.item_sources: dict[str, ItemSource] = {}
        self.files: list[FileKind] = []
        self.readers: list[FileReader] = []

    def add(self, features: Iterable[Feature]) -> None:
        for feature in features:
            self.features.append(feature)
            self.files += feature.files
            self.readers += feature.readers
            if feature.open_items:
                _enter(self.item_sources, "source of open items", feature.open_items.name, feature.open_items)
            for tool in feature.tools:
                _enter(self._tools, "tool", tool.name, tool)
            for command in feature.commands:
                _enter(self.commands, "command", command.name, command)
            for handler in feature.actions:
                _enter(self.actions, "action", handler.payload.action, handler)
            for job in feature.jobs:
                _enter(self.jobs, "job", job.name, job)
            for preference in feature.preferences:
                _enter(self.preferences, "preference", preference.name, preference)
            for secret in feature.pasted_secrets:
                _enter(self.pasted_secrets, "pasted secret", secret.name, secret)

    async def look_ups(self, about: str, caller: Caller) -> list[LookUp]:
        found: list[LookUp] = []
        for feature in self.features:
            if feature.look_ups:
                found += await feature.look_ups(about, caller)
        return found

    async def start(self) -> None:
        for feature in self.features:
            if feature.start:
                await feature.start()


def _enter(table: dict[str, T], kind: str, name: str, value: T) -> None:
    if name in table:
        raise StartError(f"The {kind} “{name}” is defined twice. That is a fault in the program.")
    table[name] = value

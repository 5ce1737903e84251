"""A card's steps in sections: one step in full, or many like ones as counts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from tools.core.actions.bulk import MOST_LISTED, Bulk, Stage
from tools.core.actions.proposals import Proposal, Step, StepState
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import Code
from tools.core.outbox.message import Text, bold, join, lines
from tools.core.text.i18n import tr
from tools.core.tool import Change, WriteTool

# Of the steps that went wrong for one reason, this many are named.
_MOST_NAMED = 3


@dataclass(frozen=True)
class Single:
    step: Step
    tool: WriteTool[Any, Any]
    change: Change

    def summary(self, zone: ZoneInfo) -> str:
        return self.tool.summary(self.change, zone)

    def card(self, zone: ZoneInfo) -> Text:
        return self.tool.card(self.change, zone)

    def receipt(self, zone: ZoneInfo) -> Text:
        if self.step.outcome:
            return self.step.outcome.receipt
        mishap = _mishap(self.step, self.summary(zone))
        if self.step.code == Code.TIMEOUT:
            # It was too late to be tried, so its tool has not checked that all of it may still be shown.
            return mishap
        return lines(mishap, self.tool.unsaved(self.change))


@dataclass(frozen=True)
class Tally:
    tool: Bulk[Any, Any]
    members: list[Single]

    @property
    def changes(self) -> list[Change]:
        return [member.change for member in self.members]

    def summary(self, zone: ZoneInfo) -> str:
        return self.tool.headline(self.changes, Stage.PLANNED)

    def card(self, zone: ZoneInfo) -> Text:
        return lines(bold(self.summary(zone)), self.tool.breakdown(self.changes))

    def receipt(self, zone: ZoneInfo) -> Text:
        done = []
        unchanged = []
        mishaps = defaultdict(list)
        for member in self.members:
            outcome = member.step.outcome
            if outcome is None:
                mishaps[member.step.state, member.step.reason].append(member)
            elif outcome.unchanged:
                unchanged.append(member.change)
            else:
                done.append(member.change)

        rows = []
        if done:
            rows.append(join(bold(self.tool.headline(done, Stage.DONE))))
        if unchanged:
            rows.append(join(self.tool.headline(unchanged, Stage.UNCHANGED)))
        for alike in mishaps.values():
            if len(alike) <= _MOST_NAMED:
                what = "\n".join(member.summary(zone) for member in alike)
            else:
                what = Tally(self.tool, alike).summary(zone)
            rows.append(_mishap(alike[0].step, what))
        return lines(*rows, between="\n\n")


Section = Single | Tally


def singles(toolbox: Toolbox, proposal: Proposal) -> list[Single]:
    return [Single(step, *toolbox.load(step.planned)) for step in proposal.steps]


def sections(steps: list[Single]) -> list[Section]:
    """A tally stands where its first step does."""
    by_tool = defaultdict(list)
    for single in steps:
        by_tool[single.tool].append(single)
    found: list[Section] = []
    for single in steps:
        alike = by_tool[single.tool]
        if not isinstance(single.tool, Bulk) or len(alike) <= MOST_LISTED:
            found.append(single)
        elif single is alike[0]:
            found.append(Tally(single.tool, alike))
    return found


def any_among(found: list[Section]) -> bool:
    return any(isinstance(section, Tally) for section in found)


def chains(steps: list[Single]) -> list[list[Single]]:
    """Each step together with those that need it. They stand or fall as one."""
    found: list[list[Single]] = []
    for single in steps:
        if found and single.tool.needs_step_before(single.change):
            found[-1].append(single)
        else:
            found.append([single])
    return found


def _mishap(step: Step, what: str) -> Text:
    if step.state == StepState.UNKNOWN:
        heading = join("❓ ", bold(tr("Outcome unknown")))
        reason = tr("The answer was lost and I could not find the result, so I have not repeated it.")
        return lines(heading, what, reason)
    return lines(join("⚠️ ", bold(tr("Not done"))), what, step.reason)

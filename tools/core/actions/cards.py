"""A proposal as the owner sees it: a card while it is open, a receipt after. Code writes both from stored facts."""

from typing import Any
from zoneinfo import ZoneInfo

from tools.core.actions.proposals import Proposal, State, Step, StepState
from tools.core.actions.toolbox import Toolbox
from tools.core.caller import FROM_MAIL, door_token_name
from tools.core.outbox.message import Action, Button, Message, Text, bold, in_rows, join, lines
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import show_time
from tools.core.tool import Change, Outcome, Undo, WriteTool, undo_button

_HEADINGS = {
    State.APPROVED: deferred("⏳ Approved, but not done yet. I keep trying."),
    State.RUNNING: deferred("⏳ Working on it."),
    State.CANCELLED: deferred("Cancelled. Nothing was done."),
    State.EXPIRED: deferred("This card expired. Nothing was done."),
    State.REPLACED: deferred("Replaced by a newer card."),
}
_FINISHED = (State.DONE, State.PARTIAL, State.FAILED, State.UNKNOWN)
# The files of an album all reply to the card that the first of them replaces.
_TAKING_FILES = (State.PENDING, State.REPLACED, State.EXPIRED, State.APPROVED)

_Steps = list[tuple[WriteTool[Any, Any], Change]]


class CardAction(Action):
    id: str


class Approve(CardAction):
    action = "card.approve"
    choice: str


class Vary(CardAction):
    action = "card.vary"
    variant: str


class Cancel(CardAction):
    action = "card.cancel"


class Renew(CardAction):
    action = "card.renew"


class CheckAgain(CardAction):
    action = "card.check"


class TryAgain(CardAction):
    action = "card.repeat"


class Dismiss(CardAction):
    action = "card.dismiss"


def summary(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo) -> str:
    return "\n".join(tool.summary(change, zone) for tool, change in map(toolbox.load, proposal.plan))


def sources(toolbox: Toolbox, proposal: Proposal) -> list[str]:
    return [source for tool, change in map(toolbox.load, proposal.plan) for source in tool.sources(change)]


def draw(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo, note: str | None = None) -> Message:
    steps = [toolbox.load(planned) for planned in proposal.plan]
    first_tool, _ = steps[0]
    made = [outcome.item["id"] for outcome in _outcomes(proposal) if "id" in outcome.item]
    from_door = door_token_name(proposal.caller) is not None
    return Message(
        _text(toolbox, proposal, steps, zone, note),
        in_rows(_buttons(proposal, steps), 2),
        items=list(dict.fromkeys([proposal.id, *made, *sources(toolbox, proposal)])),
        receipt=proposal.state in _FINISHED or proposal.is_scheduled,
        takes_files=first_tool.takes_files if proposal.state in _TAKING_FILES else None,
        outside=from_door or any(tool.shows_outside_text(change) for tool, change in steps),
    )


def _outcomes(proposal: Proposal) -> list[Outcome]:
    return [step.outcome for step in proposal.steps if step.outcome]


def _text(toolbox: Toolbox, proposal: Proposal, steps: _Steps, zone: ZoneInfo, note: str | None) -> Text:
    if proposal.state in _FINISHED:
        return lines(*(_step_receipt(toolbox, step, zone) for step in proposal.steps), between="\n\n")
    whole_changes = (tool.card(change, zone) for tool, change in steps)
    if proposal.state == State.PENDING:
        return lines(_asker(proposal.caller), note, *whole_changes, between="\n\n")
    if proposal.is_scheduled and proposal.run_at:
        heading = bold(tr("🕒 Scheduled for {time}", time=show_time(proposal.run_at, zone)))
        return lines(lines(heading, note), *whole_changes, between="\n\n")
    return lines(bold(tr(_HEADINGS[proposal.state])), note, summary(toolbox, proposal, zone))


def _buttons(proposal: Proposal, steps: _Steps) -> list[Button]:
    first_tool, _ = steps[0]
    cancel = Cancel(id=proposal.id).button(tr("Cancel"))
    match proposal.state:
        case State.PENDING:
            return [*_choices(proposal.id, steps), cancel]
        case State.APPROVED:
            return [cancel]
        case State.EXPIRED:
            return [Renew(id=proposal.id).button(tr("Renew"))]
        case State.UNKNOWN:
            return [
                CheckAgain(id=proposal.id).button(tr("Check again")),
                TryAgain(id=proposal.id).button(tr(first_tool.again), once=True),
                Dismiss(id=proposal.id).button(tr("Leave it")),
            ]
    if proposal.state in _FINISHED and proposal.choice != Undo.action:
        outcomes = _outcomes(proposal)
        return [*undo_button(outcomes), *(button for outcome in outcomes for button in outcome.buttons)]
    return []


def _choices(proposal_id: str, steps: _Steps) -> list[Button]:
    first_tool, first_change = steps[0]
    buttons = []
    for choice in first_tool.choices([change for _, change in steps]):
        buttons.append(Approve(id=proposal_id, choice=choice.name).button(choice.label))
    if len(steps) == 1:
        for variant in first_tool.variants(first_change):
            buttons.append(Vary(id=proposal_id, variant=variant.name).button(variant.label))
        buttons += first_tool.buttons(first_change)
    return buttons


def _asker(caller: str) -> str | None:
    """Who wants it, where that is not the owner in the chat."""
    if token_name := door_token_name(caller):
        return tr("🔑 Asked by {name}", name=token_name)
    if caller.startswith("routine:"):
        return tr("🔁 From a routine")
    if caller == FROM_MAIL:
        return tr("📬 From your mail")
    return None


def _step_receipt(toolbox: Toolbox, step: Step, zone: ZoneInfo) -> Text:
    if step.outcome:
        return step.outcome.receipt
    tool, change = toolbox.load(step.planned)
    if step.state == StepState.UNKNOWN:
        heading = join("❓ ", bold(tr("Outcome unknown")))
        reason = tr("The answer was lost and I could not find the result, so I have not repeated it.")
        return lines(heading, tool.summary(change, zone), reason)
    return lines(join("⚠️ ", bold(tr("Not done"))), tool.summary(change, zone), step.reason)

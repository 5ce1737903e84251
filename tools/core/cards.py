"""A proposal as the owner sees it: a card while it is open, a receipt after. Code writes both from stored facts."""

from zoneinfo import ZoneInfo

from tools.core.message import Button, Message, Text, bold, in_rows, join, lines
from tools.core.proposals import Proposal, State, Step, StepState
from tools.core.tool import UNDO, undo_button
from tools.core.toolbox import Toolbox

APPROVE = "card.approve"
CANCEL = "card.cancel"
RENEW = "card.renew"
CHECK = "card.check"
REPEAT = "card.repeat"
DISMISS = "card.dismiss"

_HEADINGS = {
    State.APPROVED: "⏳ Approved, but not done yet. I keep trying.",
    State.RUNNING: "⏳ Working on it.",
    State.CANCELLED: "Cancelled. Nothing was done.",
    State.EXPIRED: "This card expired. Nothing was done.",
    State.REPLACED: "Replaced by a newer card.",
}
_BUTTONS = {
    State.APPROVED: [("Cancel", CANCEL)],
    State.EXPIRED: [("Renew", RENEW)],
    State.UNKNOWN: [("Check again", CHECK), ("Try again", REPEAT), ("Leave it", DISMISS)],
}


def summary(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo) -> str:
    return "\n".join(tool.summary(change, zone) for tool, change in map(toolbox.load, proposal.plan))


def draw(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo, note: str | None = None) -> Message:
    loaded = [toolbox.load(planned) for planned in proposal.plan]
    outcomes = [step.outcome for step in proposal.steps if step.outcome]
    about = {"id": proposal.id}
    buttons = [
        Button(label, action, about, once=action == REPEAT) for label, action in _BUTTONS.get(proposal.state, [])
    ]
    finished = proposal.state != State.PENDING and proposal.state not in _HEADINGS
    if proposal.state == State.PENDING:
        text = lines(note, *(tool.card(change, zone) for tool, change in loaded), between="\n\n")
        choices = loaded[0][0].choices([change for _, change in loaded])
        buttons = [Button(choice.label, APPROVE, {**about, "choice": choice.name}) for choice in choices]
        buttons.append(Button("Cancel", CANCEL, about))
    elif finished:
        text = lines(*(_step_receipt(toolbox, step, zone) for step in proposal.steps), between="\n\n")
        buttons = buttons or ([] if proposal.choice == UNDO else undo_button(outcomes))
    else:
        text = lines(bold(_HEADINGS[proposal.state]), note, summary(toolbox, proposal, zone))
    return Message(
        text,
        in_rows(buttons, 2),
        items=[proposal.id, *(outcome.item["id"] for outcome in outcomes if "id" in outcome.item)],
        receipt=finished,
        outside=any(tool.shows_outside_text(change) for tool, change in loaded),
    )


def _step_receipt(toolbox: Toolbox, step: Step, zone: ZoneInfo) -> Text:
    if step.outcome:
        return step.outcome.receipt
    tool, change = toolbox.load(step.planned)
    if step.state == StepState.UNKNOWN:
        heading = join("❓ ", bold("Outcome unknown"))
        reason = "The answer was lost and I could not find the result, so I have not repeated it."
        return lines(heading, tool.summary(change, zone), reason)
    return lines(join("⚠️ ", bold("Not done")), tool.summary(change, zone), step.reason)

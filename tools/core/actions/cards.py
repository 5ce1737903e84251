"""A proposal as the owner sees it: a card while it is open, a receipt after. Code writes both from stored facts."""

from zoneinfo import ZoneInfo

from tools.core.actions.proposals import Proposal, State, Step, StepState, door_token_name
from tools.core.actions.toolbox import Toolbox
from tools.core.outbox.message import Button, Message, Text, bold, in_rows, join, lines
from tools.core.time.times import show_time
from tools.core.tool import UNDO, undo_button

APPROVE = "card.approve"
CANCEL = "card.cancel"
VARY = "card.vary"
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
# The files of an album all reply to the card that the first of them replaces.
_TAKING_FILES = (State.PENDING, State.REPLACED, State.EXPIRED, State.APPROVED)


def summary(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo) -> str:
    return "\n".join(tool.summary(change, zone) for tool, change in map(toolbox.load, proposal.plan))


def sources(toolbox: Toolbox, proposal: Proposal) -> list[str]:
    return [source for tool, change in map(toolbox.load, proposal.plan) for source in tool.sources(change)]


def draw(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo, note: str | None = None) -> Message:
    loaded = [toolbox.load(planned) for planned in proposal.plan]
    outcomes = [step.outcome for step in proposal.steps if step.outcome]
    about = {"id": proposal.id}
    first, first_change = loaded[0]
    offered = {
        State.APPROVED: [("Cancel", CANCEL)],
        State.EXPIRED: [("Renew", RENEW)],
        State.UNKNOWN: [("Check again", CHECK), (first.again, REPEAT), ("Leave it", DISMISS)],
    }.get(proposal.state, [])
    buttons = [Button(label, action, about, once=action == REPEAT) for label, action in offered]
    finished = proposal.state != State.PENDING and proposal.state not in _HEADINGS
    if proposal.state == State.PENDING:
        shown = (tool.card(change, zone) for tool, change in loaded)
        text = lines(_asker(proposal.caller), note, *shown, between="\n\n")
        choices = first.choices([change for _, change in loaded])
        buttons = [Button(choice.label, APPROVE, {**about, "choice": choice.name}) for choice in choices]
        variants = first.variants(first_change) if len(loaded) == 1 else ()
        buttons += [Button(variant.label, VARY, {**about, "variant": variant.name}) for variant in variants]
        buttons.append(Button("Cancel", CANCEL, about))
    elif proposal.is_scheduled and proposal.run_at:
        heading = lines(bold(f"🕒 Scheduled for {show_time(proposal.run_at, zone)}"), note)
        text = lines(heading, *(tool.card(change, zone) for tool, change in loaded), between="\n\n")
    elif finished:
        text = lines(*(_step_receipt(toolbox, step, zone) for step in proposal.steps), between="\n\n")
        buttons = buttons or ([] if proposal.choice == UNDO else undo_button(outcomes))
    else:
        text = lines(bold(_HEADINGS[proposal.state]), note, summary(toolbox, proposal, zone))
    made = (outcome.item["id"] for outcome in outcomes if "id" in outcome.item)
    return Message(
        text,
        in_rows(buttons, 2),
        items=list(dict.fromkeys([proposal.id, *made, *sources(toolbox, proposal)])),
        receipt=finished or proposal.is_scheduled,
        takes_files=first.takes_files if proposal.state in _TAKING_FILES else None,
        outside=bool(door_token_name(proposal.caller))
        or any(tool.shows_outside_text(change) for tool, change in loaded),
    )


def _asker(caller: str) -> str | None:
    """Who wants it, where that is not the owner in the chat."""
    if token := door_token_name(caller):
        return f"🔑 Asked by {token}"
    return {"routine": "🔁 From a routine", "mail": "📬 From your mail"}.get(caller.partition(":")[0])


def _step_receipt(toolbox: Toolbox, step: Step, zone: ZoneInfo) -> Text:
    if step.outcome:
        return step.outcome.receipt
    tool, change = toolbox.load(step.planned)
    if step.state == StepState.UNKNOWN:
        heading = join("❓ ", bold("Outcome unknown"))
        reason = "The answer was lost and I could not find the result, so I have not repeated it."
        return lines(heading, tool.summary(change, zone), reason)
    return lines(join("⚠️ ", bold("Not done")), tool.summary(change, zone), step.reason)

"""A proposal as the owner sees it: a card while it is open, a receipt after. Code writes both from stored facts."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from tools.core.actions import tallies
from tools.core.actions.bulk import Bulk
from tools.core.actions.proposals import Proposal, State, StepState
from tools.core.actions.tallies import Section, Single, Tally
from tools.core.actions.toolbox import Toolbox
from tools.core.caller import FROM_MAIL, door_token_name
from tools.core.outbox.message import Action, Button, Colour, Message, Span, Style, Text, bold, in_rows, lines
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import show_time
from tools.core.tool import Outcome, Undo, further_buttons, undo_button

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
_STEPS_A_PAGE = 100
_PICKS_A_PAGE = 10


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


class ShowAll(CardAction):
    action = "card.all"
    start: int = 0


class PickSteps(CardAction):
    """Shows the card's steps to choose from. `out` holds the positions of the chains that are crossed out so far."""

    action = "card.pick"
    out: frozenset[int] = frozenset()
    start: int = 0


class LeaveOut(CardAction):
    action = "card.leave_out"
    out: frozenset[int] = frozenset()


def summary(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo) -> str:
    return _summary(tallies.sections(tallies.singles(toolbox, proposal)), zone)


def sources(toolbox: Toolbox, proposal: Proposal) -> list[str]:
    return [source for tool, change in map(toolbox.load, proposal.plan) for source in tool.sources(change)]


def draw(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo, note: str | None = None) -> Message:
    steps = tallies.singles(toolbox, proposal)
    sections = tallies.sections(steps)
    private = any(isinstance(each.tool, Bulk) and each.tool.is_private(each.change) for each in steps)
    items = [proposal.id]
    if not private:
        items += [outcome.item["id"] for outcome in _outcomes(proposal) if "id" in outcome.item]
        items += sources(toolbox, proposal)
    from_door = door_token_name(proposal.caller) is not None
    return Message(
        _text(proposal, sections, zone, note),
        in_rows(_buttons(proposal, steps, sections), 2),
        items=list(dict.fromkeys(items)),
        receipt=proposal.state in _FINISHED or proposal.is_scheduled,
        takes_files=steps[0].tool.takes_files if proposal.state in _TAKING_FILES else None,
        outside=from_door or any(each.tool.shows_outside_text(each.change) for each in steps),
        private=private,
    )


def all_steps(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo, start: int) -> Message:
    """A page of the steps that a card only counts."""
    steps = tallies.singles(toolbox, proposal)
    end = min(start + _STEPS_A_PAGE, len(steps))
    if proposal.state in _FINISHED:
        rows = [each.receipt(zone) for each in steps[start:end]]
    else:
        rows = [each.card(zone) for each in steps[start:end]]
    # Translators: the heading of a page of steps, like “1 to 100 of 250”.
    heading = bold(tr("{first} to {last} of {total}", first=start + 1, last=end, total=len(steps)))
    onward = []
    if end < len(steps):
        onward.append(ShowAll(id=proposal.id, start=end).button(tr("More ›"), once=True))
    return Message(lines(heading, *rows), [onward], [proposal.id], private=True, silent=True)


def picker(toolbox: Toolbox, proposal: Proposal, zone: ZoneInfo, picked: PickSteps) -> Message:
    """Stands in for a card while steps are crossed out. None of its buttons approves anything."""
    chains = tallies.chains(tallies.singles(toolbox, proposal))
    end = min(picked.start + _PICKS_A_PAGE, len(chains))
    rows = []
    toggles = []
    for position in range(picked.start, end):
        first = chains[position][0]
        row = Span(f"{position + 1}. {one_line(first.summary(zone), 200)}")
        symbol = "✓"
        if position in picked.out:
            row = Span(tr("{step} (left out)", step=row.text), (Style.STRIKE,))
            symbol = "✗"
        rows.append(row)
        label = f"{symbol} {position + 1}. {one_line(first.tool.name_of(first.change, zone), 20)}"
        toggles.append(PickSteps(id=proposal.id, out=picked.out ^ {position}, start=picked.start).button(label))

    paging = []
    if picked.start:
        earlier = PickSteps(id=proposal.id, out=picked.out, start=picked.start - _PICKS_A_PAGE)
        paging.append(earlier.button(tr("‹ Earlier")))
    if end < len(chains):
        paging.append(PickSteps(id=proposal.id, out=picked.out, start=end).button(tr("More ›")))
    ways_out = [LeaveOut(id=proposal.id).button(tr("Back"))]
    kept = len(chains) - len(picked.out)
    if kept == 0:
        ways_out.insert(0, Cancel(id=proposal.id).button(tr("Cancel all")))
    elif picked.out:
        label = tr("Keep {kept} of {total}", kept=kept, total=len(chains))
        ways_out.insert(0, LeaveOut(id=proposal.id, out=picked.out).button(label, colour=Colour.BLUE))
    text = lines(bold(tr("Tap what to leave out")), *rows)
    return replace(draw(toolbox, proposal, zone), text=text, buttons=[*in_rows(toggles, 2), paging, ways_out])


def _summary(sections: list[Section], zone: ZoneInfo) -> str:
    return "\n".join(section.summary(zone) for section in sections)


def _outcomes(proposal: Proposal) -> list[Outcome]:
    return [step.outcome for step in proposal.steps if step.outcome]


def _text(proposal: Proposal, sections: list[Section], zone: ZoneInfo, note: str | None) -> Text:
    if proposal.state in _FINISHED:
        return lines(*(section.receipt(zone) for section in sections), between="\n\n")
    whole_changes = (section.card(zone) for section in sections)
    if proposal.state == State.PENDING:
        return lines(_asker(proposal.caller), note, *whole_changes, between="\n\n")
    if proposal.is_scheduled and proposal.run_at:
        heading = bold(tr("🕒 Scheduled for {time}", time=show_time(proposal.run_at, zone)))
        return lines(lines(heading, note), *whole_changes, between="\n\n")
    progress = None
    if proposal.state == State.RUNNING and tallies.any_among(sections):
        done = len([step for step in proposal.steps if step.state == StepState.DONE])
        progress = tr("{done} of {total} done", done=done, total=len(proposal.steps))
    return lines(bold(tr(_HEADINGS[proposal.state])), note, _summary(sections, zone), progress)


def _buttons(proposal: Proposal, steps: list[Single], sections: list[Section]) -> list[Button]:
    cancel = Cancel(id=proposal.id).button(tr("Cancel"))
    show_all = []
    if tallies.any_among(sections):
        show_all.append(ShowAll(id=proposal.id).button(tr("Show all")))
    match proposal.state:
        case State.PENDING:
            return [*_choices(proposal, steps, sections), *show_all, cancel]
        case State.APPROVED:
            return [cancel]
        case State.EXPIRED:
            # Translators: a button that shows an expired card anew.
            return [Renew(id=proposal.id).button(tr("Renew"))]
        case State.UNKNOWN:
            return [
                CheckAgain(id=proposal.id).button(tr("Check again")),
                TryAgain(id=proposal.id).button(tr(steps[0].tool.again), once=True),
                # Translators: a button that lets the matter rest.
                Dismiss(id=proposal.id).button(tr("Leave it")),
                *show_all,
            ]
    if proposal.state not in _FINISHED:
        return []
    if proposal.choice == Undo.action:
        return show_all
    outcomes = _outcomes(proposal)
    return [*undo_button(outcomes), *further_buttons(outcomes), *show_all]


def _choices(proposal: Proposal, steps: list[Single], sections: list[Section]) -> list[Button]:
    first = steps[0]
    buttons: list[Button] = []
    destroys = any(each.tool.is_destructive(each.change) for each in steps)
    for choice in first.tool.choices([each.change for each in steps]):
        colour = None
        if destroys:
            colour = Colour.RED
        elif not buttons:
            colour = Colour.GREEN
        buttons.append(Approve(id=proposal.id, choice=choice.name).button(choice.label, colour=colour))
    match sections:
        case [Single()]:
            for variant in first.tool.variants(first.change):
                buttons.append(Vary(id=proposal.id, variant=variant.name).button(variant.label))
            buttons += first.tool.buttons(first.change)
        case [Tally() as tally] if not door_token_name(proposal.caller):
            buttons += tally.tool.other_ways(proposal.id, tally.changes)
    if _can_leave_out(proposal, steps, sections):
        buttons.append(PickSteps(id=proposal.id).button(tr("Leave out…")))
    return buttons


def _can_leave_out(proposal: Proposal, steps: list[Single], sections: list[Section]) -> bool:
    """A door token would read the shorter card's "done" as that of all that it asked for."""
    if door_token_name(proposal.caller) or tallies.any_among(sections):
        return False
    return len(tallies.chains(steps)) > 1


def _asker(caller: str) -> str | None:
    """Who wants it, where that is not the owner in the chat."""
    if token_name := door_token_name(caller):
        return tr("🔑 Asked by {name}", name=token_name)
    if caller.startswith("routine:"):
        return tr("🔁 From a routine")
    if caller == FROM_MAIL:
        return tr("📬 From your mail")
    return None

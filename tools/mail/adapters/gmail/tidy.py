"""Tidying in Gmail, where every action is one change of labels."""

from dataclasses import replace

from tools.core.errors import Code, Failure, invalid
from tools.mail.adapters.gmail.calls import Calls
from tools.mail.adapters.gmail.messages import Labels, place_of
from tools.mail.provider import Tidied, TidyAction, Tidying

# A move sets which of these a message has. Trashing is one too: `messages.untrash` would not bring back the inbox.
_PLACING = frozenset({"INBOX", "SPAM", "TRASH"})
_MOVES = {TidyAction.ARCHIVE: "", TidyAction.INBOX: "INBOX", TidyAction.SPAM: "SPAM", TidyAction.TRASH: "TRASH"}
_FLAGS = {
    TidyAction.READ: "UNREAD",
    TidyAction.UNREAD: "UNREAD",
    TidyAction.STAR: "STARRED",
    TidyAction.UNSTAR: "STARRED",
}
_ADDING = {TidyAction.UNREAD: TidyAction.READ, TidyAction.STAR: TidyAction.UNSTAR, TidyAction.LABEL: TidyAction.UNLABEL}
_OPPOSITES = _ADDING | {removing: adding for adding, removing in _ADDING.items()}
# What Gmail shows its own labels as, beside the names that it lists.
_RESERVED = frozenset(
    {"inbox", "sent", "sent mail", "draft", "drafts", "spam", "trash", "bin", "all mail", "chats"}
    | {"unread", "starred", "important", "snoozed", "scheduled", "[gmail]"}
)


class Tidier:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        # The undo of each change whose answer was lost, since Gmail does not say where a message was before.
        self._unanswered: dict[Tidying, Tidying] = {}

    async def tidy(self, tidying: Tidying) -> Tidied:
        message = await self._calls.message(tidying.ref, "minimal")
        if message is None:
            raise Failure(Code.NOT_FOUND, "That mail is no longer in Gmail.")
        before = message.label_ids
        label = await self._label(tidying)
        if label is None and tidying.action == TidyAction.LABEL:
            label = await self._create(_name(tidying))
        after = _after(tidying, before, label)
        if after == before:
            return Tidied(message.place, None)
        undo = _undo(tidying, before)
        change = {"addLabelIds": sorted(after - before), "removeLabelIds": sorted(before - after)}
        try:
            await self._calls.write("messages.modify", change, id=tidying.ref)
        except Failure as failure:
            if failure.code == Code.UNCERTAIN:
                self._unanswered[tidying] = undo
            raise
        self._unanswered.pop(tidying, None)
        return Tidied(place_of(tidying.ref, after), undo)

    async def find(self, tidying: Tidying) -> Tidied | None:
        message = await self._calls.message(tidying.ref, "minimal")
        label = await self._label(tidying)
        if message is None or (label is None and tidying.action == TidyAction.LABEL):
            return None
        if _after(tidying, message.label_ids, label) != message.label_ids:
            return None
        # After a restart, the likeliest place: received mail came out of the inbox, unless that is where it is.
        likely = frozenset() if message.label_ids & {"SENT", "INBOX"} else frozenset({"INBOX"})
        return Tidied(message.place, self._unanswered.get(tidying) or _undo(tidying, likely))

    async def _label(self, tidying: Tidying) -> str | None:
        """The id of the one label that it adds or removes. None for a move, and for a label that does not exist."""
        if tidying.action not in (TidyAction.LABEL, TidyAction.UNLABEL):
            return _FLAGS.get(tidying.action)
        name = _name(tidying).casefold()
        labels = (await self._calls.read(Labels, "labels.list")).labels
        found = next((label for label in labels if label.name.casefold() == name), None)
        if name in _RESERVED or name.startswith("[gmail]/") or (found and found.type == "system"):
            raise invalid("That label is one of Gmail's own, so choose another name.")
        return found.id if found else None

    async def _create(self, name: str) -> str:
        try:
            if made := (await self._calls.write("labels.create", {"name": name})).get("id"):
                return str(made)
        except Failure as failure:
            if failure.code == Code.VERSION_CONFLICT:
                raise invalid("Gmail has a label with nearly that name, so use that one or another name.") from None
            if failure.code != Code.UNCERTAIN:
                raise
        # Not `UNCERTAIN`: the mail is untouched, and the next try finds the label if it was made.
        raise Failure(Code.UNAVAILABLE, "Gmail did not confirm the new label, so try again in a while.")


def _name(tidying: Tidying) -> str:
    if name := " ".join((tidying.label or "").split()):
        return name
    raise invalid("A label needs a name.")


def _after(tidying: Tidying, labels: frozenset[str], label: str | None) -> frozenset[str]:
    if tidying.action in _OPPOSITES:
        if label and tidying.action in _ADDING:
            return labels | {label}
        return labels - {label}
    if (
        tidying.action in (TidyAction.TRASH, TidyAction.SPAM)
        and place_of("", labels).folder.value == tidying.action.value
    ):
        return labels
    return labels - _PLACING | _PLACING.intersection(_MOVES.get(tidying.action, tidying.label or "").split())


def _undo(tidying: Tidying, before: frozenset[str]) -> Tidying:
    if tidying.action in _OPPOSITES:
        return replace(tidying, action=_OPPOSITES[tidying.action])
    return replace(tidying, action=TidyAction.RESTORE, label=" ".join(sorted(before & _PLACING)))

"""Tidying in Gmail, where every action is one change of labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tools.core.errors import Code, Failure, invalid
from tools.core.text.i18n import tr
from tools.mail.adapters.gmail.calls import PAGE_SIZE, Calls, together
from tools.mail.adapters.gmail.messages import Labels, place_of
from tools.mail.provider import Tidied, TidyAction, Tidying, one_by_one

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
_TELLING = (*sorted(_PLACING), "SENT", "UNREAD", "STARRED")
# Up to so many messages are asked after one by one. For more, listings of their labels cost less of the quota.
_FEW = 5
# How far down the mailbox those listings go. What lies deeper is asked after.
_DEPTH = 5000
# What Gmail shows its own labels as, beside the names that it lists.
_RESERVED = frozenset(
    {"inbox", "sent", "sent mail", "draft", "drafts", "spam", "trash", "bin", "all mail", "chats"}
    | {"unread", "starred", "important", "snoozed", "scheduled", "[gmail]"}
)


class _Edit(NamedTuple):
    """A message's labels, and what a tidying makes of them."""

    tidying: Tidying
    before: frozenset[str]
    after: frozenset[str]

    @property
    def tidied(self) -> Tidied:
        place = place_of(self.tidying.ref, self.after)
        if self.after == self.before:
            return Tidied(place, None)
        return Tidied(place, _undo(self.tidying, self.before))


class Tidier:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        # The undo of each change whose answer was lost, since Gmail does not say where a message was before.
        self._unanswered: dict[Tidying, Tidying] = {}

    async def tidy(self, tidying: Tidying) -> Tidied:
        [result] = await self._tidy([tidying])
        if isinstance(result, Failure):
            raise result
        return result

    async def tidy_all(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure]:
        if len(tidyings) <= _FEW:
            return await one_by_one(self.tidy, tidyings)
        return await self._tidy(tidyings)

    async def find(self, tidying: Tidying) -> Tidied | None:
        [found] = await self._find([tidying])
        return found

    async def find_all(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure | None]:
        if len(tidyings) <= _FEW:
            return await one_by_one(self.find, tidyings)
        return await self._find(tidyings)

    async def _tidy(self, tidyings: Sequence[Tidying]) -> list[Tidied | Failure]:
        edits = await self._edits(tidyings, makes_labels=True)
        results: dict[Tidying, Tidied | Failure] = {edit.tidying: edit.tidied for edit in edits}
        alike = defaultdict(list)
        for edit in edits:
            if edit.after != edit.before:
                alike[edit.after - edit.before, edit.before - edit.after].append(edit)
        for same in alike.values():
            try:
                await self._write(same)
            except Failure as failure:
                results |= {edit.tidying: failure for edit in same}
        gone = Failure(Code.NOT_FOUND, tr("That mail is no longer in Gmail."))
        return [results.get(tidying, gone) for tidying in tidyings]

    async def _write(self, edits: Sequence[_Edit]) -> None:
        """They all add and remove the same labels."""
        tidying, before, after = edits[0]
        change = {"addLabelIds": sorted(after - before), "removeLabelIds": sorted(before - after)}
        try:
            if len(edits) == 1:
                await self._calls.write("messages.modify", change, id=tidying.ref)
            else:
                await self._calls.write("messages.batchModify", change | {"ids": [edit.tidying.ref for edit in edits]})
        except Failure as failure:
            if failure.code == Code.UNCERTAIN:
                self._unanswered |= {edit.tidying: _undo(edit.tidying, edit.before) for edit in edits}
            raise
        for edit in edits:
            self._unanswered.pop(edit.tidying, None)

    async def _find(self, tidyings: Sequence[Tidying]) -> list[Tidied | None]:
        found = {}
        for tidying, labels, wanted in await self._edits(tidyings, makes_labels=False):
            if labels == wanted:
                # After a restart, the likeliest place: received mail came out of the inbox, unless that is where it is.
                likely = frozenset() if labels & {"SENT", "INBOX"} else frozenset({"INBOX"})
                undo = self._unanswered.get(tidying) or _undo(tidying, likely)
                found[tidying] = Tidied(place_of(tidying.ref, labels), undo)
        return [found.get(tidying) for tidying in tidyings]

    async def _edits(self, tidyings: Sequence[Tidying], *, makes_labels: bool) -> list[_Edit]:
        """Without those whose message is gone, or whose label is yet to be made."""
        label_ids: dict[tuple[TidyAction, str | None], str | None] = {}
        for tidying in tidyings:
            if (tidying.action, tidying.label) not in label_ids:
                label = await self._label(tidying)
                if label is None and tidying.action == TidyAction.LABEL and makes_labels:
                    label = await self._create(_name(tidying))
                label_ids[tidying.action, tidying.label] = label

        held = await self._labels_of([tidying.ref for tidying in tidyings], list(filter(None, label_ids.values())))
        edits = []
        for tidying in tidyings:
            label = label_ids[tidying.action, tidying.label]
            if tidying.ref in held and (label or tidying.action != TidyAction.LABEL):
                before = held[tidying.ref]
                edits.append(_Edit(tidying, before, _after(tidying, before, label)))
        return edits

    async def _labels_of(self, refs: Sequence[str], also: Sequence[str]) -> dict[str, frozenset[str]]:
        """By ref, at least those that say where a message is and those in `also`."""
        held = {}
        if len(refs) > _FEW:
            listed = await self._calls.refs(most=_DEPTH, anywhere=True, until=set(refs))
            telling = list(dict.fromkeys([*_TELLING, *also]))
            # A mail is no deeper in a label's listing than in the whole one, but more may arrive meanwhile.
            most = len(listed) + PAGE_SIZE
            listings = await together(self._calls.refs(label=label, most=most, anywhere=True) for label in telling)
            holders = dict(zip(telling, map(set, listings), strict=True))
            for ref in set(refs).intersection(listed):
                held[ref] = frozenset(label for label in telling if ref in holders[label])
        for message in await self._calls.messages([ref for ref in refs if ref not in held], "minimal"):
            held[message.id] = message.label_ids
        return held

    async def _label(self, tidying: Tidying) -> str | None:
        """The id of the one label that it adds or removes. None for a move, and for a label that does not exist."""
        if tidying.action not in (TidyAction.LABEL, TidyAction.UNLABEL):
            return _FLAGS.get(tidying.action)
        name = _name(tidying).casefold()
        labels = (await self._calls.read(Labels, "labels.list")).labels
        found = next((label for label in labels if label.name.casefold() == name), None)
        if name in _RESERVED or name.startswith("[gmail]/") or (found and found.type == "system"):
            raise invalid(tr("That label is one of Gmail's own, so choose another name."))
        return found.id if found else None

    async def _create(self, name: str) -> str:
        try:
            if made := (await self._calls.write("labels.create", {"name": name})).get("id"):
                return str(made)
        except Failure as failure:
            if failure.code == Code.VERSION_CONFLICT:
                raise invalid(tr("Gmail has a label with nearly that name, so use that one or another name.")) from None
            if failure.code != Code.UNCERTAIN:
                raise
        # Not `UNCERTAIN`: the mail is untouched, and the next try finds the label if it was made.
        raise Failure(Code.UNAVAILABLE, tr("Gmail did not confirm the new label, so try again in a while."))


def _name(tidying: Tidying) -> str:
    if name := " ".join((tidying.label or "").split()):
        return name
    raise invalid(tr("A label needs a name."))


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

"""Many mails on one card: counted by sender, with the exceptions named."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from tools.core.actions.bulk import Stage
from tools.core.actions.cards import CardAction
from tools.core.outbox.message import Button, Text, bold, lines
from tools.core.text.clean import is_address
from tools.core.text.i18n import deferred, ntr, tr
from tools.mail.provider import TidyAction
from tools.mail.tidy.change import Caution, Tidy

MOST_SENDERS = 8
MOST_EXCEPTIONS = 4

_CAUTIONS = {
    Caution.UNANSWERED: deferred("↩️ Unanswered: {mail}"),
    Caution.BOUNCE: deferred("📭 A bounce: {mail}"),
    Caution.DEADLINE: deferred("📌 Has a deadline: {mail}"),
    Caution.IMPORTANT: deferred("❗ Important: {mail}"),
    Caution.PERSON: deferred("👤 From a person: {mail}"),
    Caution.OWN: deferred("👤 Your own: {mail}"),
}
# Whoever sent such a mail gets no rule from the Always button.
_NO_RULE = (Caution.PERSON, Caution.UNANSWERED, Caution.IMPORTANT, Caution.OWN)
# What a rule can do too.
_LASTING = (TidyAction.ARCHIVE, TidyAction.READ, TidyAction.LABEL)


class Always(CardAction):
    """The same card, with a rule for each sender that it names."""

    action = "mail.always"


class SpareExceptions(CardAction):
    action = "mail.spare"


def headline(changes: Sequence[Tidy], stage: Stage) -> str:
    by_action = defaultdict(list)
    for change in changes:
        by_action[change.words(change.wording.planned)].append(change)
    return "\n".join(_sentence(alike, stage) for alike in by_action.values())


def _sentence(alike: Sequence[Tidy], stage: Stage) -> str:
    first = alike[0]
    mails = _counted(alike)
    if stage == Stage.PLANNED:
        return first.words(first.wording.many_planned, mails)
    if stage == Stage.DONE:
        return first.words(first.wording.many_done, mails)
    return f"{first.words(first.wording.was_so)}: {mails}"


def _counted(changes: Sequence[Tidy]) -> str:
    mails = ntr("{n} mail", "{n} mails", len(distinct(changes)))
    senders = len({change.sender for change in changes})
    if senders == 1:
        return mails
    # Translators: {mails} is like "64 mails".
    return ntr("{mails} from {n} sender", "{mails} from {n} senders", senders, mails=mails)


def distinct(changes: Sequence[Tidy]) -> list[Tidy]:
    """One step for each mail, however many copies and actions it has."""
    first: dict[str, Tidy] = {}
    for change in changes:
        first.setdefault(change.original, change)
    return list(first.values())


def breakdown(changes: Sequence[Tidy]) -> Text:
    mails = distinct(changes)
    notes = []
    if unchecked := len([mail for mail in mails if mail.is_unchecked]):
        notes.append(ntr("{n} of them is not checked yet.", "{n} of them are not checked yet.", unchecked))
    notes += dict.fromkeys(sentence for change in changes for sentence in change.left_out)
    return lines(_by_sender(mails), _exceptions(mails), lines(*notes) or None, between="\n\n")


def _by_sender(mails: Sequence[Tidy]) -> Text:
    # A card from before senders were stored has only titles.
    names = {mail.sender: mail.sender_name or tr("(sender not shown)") for mail in reversed(mails)}
    bearers = Counter(names.values())
    names |= {sender: sender for sender, name in names.items() if bearers[name] > 1 and is_address(sender)}
    counts = Counter(mail.sender for mail in mails).most_common()
    rows = [f"{number} × {names[sender]}" for sender, number in counts[:MOST_SENDERS]]
    if rest := counts[MOST_SENDERS:]:
        number = sum(number for _, number in rest)
        # Translators: {number} counts mails.
        rows.append(ntr("{number} from {n} more sender", "{number} from {n} more senders", len(rest), number=number))
    return lines(*rows)


def _exceptions(mails: Sequence[Tidy]) -> Text | None:
    rows = [tr(_CAUTIONS[caution], mail=mail.title) for caution in Caution for mail in mails if mail.caution == caution]
    if not rows:
        return None
    if len(rows) > MOST_EXCEPTIONS:
        rows[MOST_EXCEPTIONS:] = [tr("And {number} more.", number=len(rows) - MOST_EXCEPTIONS)]
    return lines(bold(tr("Among them")), *rows)


def usual_senders(changes: Sequence[Tidy]) -> list[str]:
    """Those whom the card names, but for any with an exception. None unless a rule could do what the card does."""
    actions = {(change.tidying.action, change.tidying.label) for change in changes}
    if len(actions) > 1 or changes[0].tidying.action not in _LASTING:
        return []
    mails = distinct(changes)
    unusual = {mail.sender for mail in mails if mail.caution in _NO_RULE}
    named = Counter(mail.sender for mail in mails).most_common(MOST_SENDERS)
    return [sender for sender, _ in named if is_address(sender) and sender not in unusual]


def other_ways(card: str, changes: Sequence[Tidy]) -> list[Button]:
    buttons = []
    if usual_senders(changes):
        # Translators: a button that makes rules, so that the same is done with future mail.
        buttons.append(Always(id=card).button(tr("Always")))
    mails = distinct(changes)
    exceptions = len([mail for mail in mails if mail.caution])
    if 0 < exceptions < len(mails):
        # Translators: a button that takes the mails named as exceptions off a card.
        buttons.append(SpareExceptions(id=card).button(ntr("Without that one", "Without those {n}", exceptions)))
    return buttons

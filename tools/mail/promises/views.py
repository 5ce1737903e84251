"""How a promise reads to the owner. Every message is private, since its mail may be sealed later."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.open_items.item import AskModel, ItemKind, Look, OpenItem, Standing
from tools.core.outbox.message import Action, Button, Message, bold, lines
from tools.core.text.clean import clip
from tools.core.text.i18n import in_quotes, ptr, tr
from tools.mail.promises.promise import Promise
from tools.mail.read import buttons
from tools.mail.read import views as mail_views
from tools.mail.store import Mail


class MarkPromise(Action):
    action = "promise.mark"
    id: str
    kept: bool


def sentence(promise: Promise, now: datetime, zone: ZoneInfo) -> str:
    if promise.due is None:
        return _undated(promise)
    when = mail_views.show_due(promise.due, now, zone)
    if promise.mine:
        # Translators: {what} is a noun or an infinitive, not inflected: set it after a colon. {when} is the due day.
        return tr("You promised {who} {what} for {when}", who=promise.who, what=promise.what, when=when)
    # Translators: {what} is a noun or an infinitive, not inflected: set it after a colon. {when} is the due day.
    return tr("{who} promised {what} for {when}", who=promise.who, what=promise.what, when=when)


def _undated(promise: Promise) -> str:
    if promise.mine:
        # Translators: {what} is a noun or an infinitive, not inflected: set it after a colon. {who} is a name.
        return tr("You promised {who} {what}", who=promise.who, what=promise.what)
    # Translators: {what} is a noun or an infinitive, not inflected: set it after a colon. {who} is a name.
    return tr("{who} promised {what}", who=promise.who, what=promise.what)


def acts(promise: Promise) -> list[Button]:
    kept = MarkPromise(id=promise.id, kept=True)
    if promise.mine:
        return [kept.button(tr("Done"), once=True)]
    words = f"Draft a short, friendly mail that chases the promise {promise.id}, which open_items lists."
    if promise.mail:
        words = f"Draft a short, friendly reply that asks for what was promised in the mail {promise.mail}."
    # Translators: a button that drafts a mail to remind someone of their promise.
    chase = AskModel(words=words, about=promise.mail).button(tr("Chase"))
    return [chase, kept.button(ptr("received", "Got it"), once=True)]


def item(promise: Promise, look: Look) -> OpenItem:
    standing = promise.standing
    if not promise.mine:
        # It waits for someone else, so it comes after what known people ask of the owner.
        standing = max(standing, Standing.UNVERIFIED)
    return OpenItem(
        id=promise.id,
        kind=ItemKind.OWN_PROMISE if promise.mine else ItemKind.PROMISE,
        name=clip(promise.who, 20),
        line=sentence(promise, look.now, look.zone),
        since=promise.made_at,
        due=promise.due_at(look.zone),
        standing=standing,
        groups=frozenset({f"promise {promise.mine} {promise.address or promise.who}"}),
        people=f"{promise.who} <{promise.address}>",
        topic=promise.what,
        detail=in_quotes(promise.quote) if promise.quote else "",
        buttons=[*map(buttons.read, promise.sources), *acts(promise)],
        sources=promise.sources,
    )


def marked(promise: Promise, *, kept: bool) -> Message:
    heading = tr("Promise kept") if kept else tr("Still open")
    undo = [MarkPromise(id=promise.id, kept=False).button(tr("Undo"), once=True)] if kept else []
    return Message(lines(bold(heading), _undated(promise)), [undo], [promise.id], receipt=True, private=True)


def kept_by(promise: Promise, mail: Mail) -> Message:
    text = lines(bold(tr("Promise kept")), _undated(promise), f"✉️ {mail_views.title(mail)}")
    row = [buttons.read(mail.id), MarkPromise(id=promise.id, kept=False).button(tr("Undo"), once=True)]
    return Message(text, [row], [mail.id], receipt=True, private=True, silent=True)


def question(promise: Promise, mail: Mail, now: datetime, zone: ZoneInfo) -> Message:
    # Translators: asks whether this mail has kept the promise. {mail} is its sender and what it says.
    text = lines(f"🤝 {sentence(promise, now, zone)}.", tr("Was this it? {mail}", mail=mail_views.wanted(mail)))
    row = [
        MarkPromise(id=promise.id, kept=True).button(tr("Yes"), once=True),
        MarkPromise(id=promise.id, kept=False).button(tr("Not yet"), once=True),
        buttons.read(mail.id),
    ]
    return Message(text, [row], [mail.id], private=True, silent=True)

"""The preference for the owner's language, and its first guess."""

from functools import partial

from tools.core.errors import invalid
from tools.core.jobs import scheduler
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage.db import Reader, Tx
from tools.core.storage.preferences import ChooseSetting, Preference
from tools.core.text.catalogues import ENGLISH, Language, language_for, languages
from tools.core.text.clean import fold
from tools.core.text.i18n import current_language, deferred, switch_to, tr

# The job that gives the chat its command menu anew.
MENU_JOB = "menu"


def _parse(typed: str) -> str:
    wanted = fold(typed.strip())
    for language in languages().values():
        names = [language.locale.get_display_name(each.locale) or "" for each in languages().values()]
        if wanted in map(fold, (language.code, *names)):
            return language.code
    known = ", ".join(language.own_name for language in languages().values())
    raise invalid(tr("I speak these languages: {languages}.", languages=known))


async def stored_language(db: Reader) -> Language:
    return language_for(await LANGUAGE.get(db))


async def _switch(tx: Tx) -> None:
    """At once, so that the receipt is in the new language."""
    tx.on_rollback.append(partial(switch_to, current_language()))
    switch_to(await stored_language(tx))
    await scheduler.put(tx, MENU_JOB, "", tx.now)


async def guess_language(tx: Tx, tag: str) -> None:
    """Take the language of the owner's app, unless one has been guessed or chosen before."""
    guessed = language_for(tag)
    if guessed in (ENGLISH, current_language()) or await LANGUAGE.is_set(tx):
        return
    await LANGUAGE.put(tx, guessed.code)
    back = ChooseSetting(name=LANGUAGE.name, value=ENGLISH.code).button(ENGLISH.own_name)
    notice = tr("I speak the language of your Telegram. A model translated my words, so some may be clumsy.")
    await outbox.send(tx, Message(notice, [[back]], silent=True))


LANGUAGE = Preference(
    name="language",
    label=deferred("Language"),
    default=ENGLISH.code,
    stored_as=str,
    parse=_parse,
    show=lambda code: language_for(code).own_name,
    suggestions=list(languages()),
    changed=_switch,
)

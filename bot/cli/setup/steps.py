"""The order of set-up's steps."""

from contextlib import suppress
from itertools import count

from bot.capture import speech
from bot.cli.setup import calendars, ending, extras, google_client, mailbox, models, telegram_bot
from bot.cli.setup.questions import Question, Unanswered, ask, is_terminal, section
from bot.model_choice import chat_spec
from bot.settings import ENV_FILE, host_zone, load_settings, save
from tools.assist.places import find_zone
from tools.core.errors import Failure
from tools.core.meaning import embedder
from tools.core.text.i18n import tr


def run_setup(*, then_runs: bool = False) -> bool:
    """Each answer is saved as soon as it has passed, so a set-up that is cut short goes on where it was.

    Returns whether a service now runs the secretary.
    """
    before = load_settings()
    print(tr("Setting up your secretary. Press Enter to skip a question: you can run set-up again to add it."))
    if before.telegram_bot_token is None:
        telegram_bot.ask_token()
    models.ask_models()
    if is_terminal():
        # The easy ways come first.
        mailbox.ask_first()
        calendars.ask_calendars()
        google_client.ask_client()
        _ask_zone()
        _offer_extras()
    else:
        # Scripts rely on this order, and need not answer the last questions.
        google_client.ask_client()
        mailbox.ask_first()
        _ask_zone()
        _offer_extras()
        with suppress(Unanswered):
            calendars.ask_calendars()
    telegram_bot.pair()
    section(tr("All set. Your answers are in {file}.", file=ENV_FILE.resolve()))
    return ending.see_to_running(has_changed=load_settings() != before, then_runs=then_runs)


def add_mailbox() -> None:
    before = load_settings()
    taken = set(before.mailboxes)
    # MAIL_ADDRESS alone says who the owner is, and stays.
    if before.mail_address:
        taken.add(1)
    print(tr("Adding a mailbox by its app password. Press Enter to stop."))
    mailbox.ask_mailbox(next(number for number in count(1) if number not in taken), None)
    if load_settings().mailboxes != before.mailboxes:
        section(tr("It is in {file}. Restart the secretary, and /accounts shows it.", file=ENV_FILE.resolve()))
        ending.offer_restart()


def _ask_zone() -> None:
    if load_settings().timezone:
        return
    guess = host_zone().key
    print()
    while True:
        try:
            zone = find_zone(ask(Question("TIMEZONE", tr("Your city or time zone [{guess}]", guess=guess))) or guess)
        except Failure as failure:
            print(failure.message)
        else:
            print(tr("Time zone: {zone}", zone=zone.key))
            save({"TIMEZONE": zone.key})
            return


def _offer_extras() -> None:
    settings = load_settings()
    if settings.telegram_bot_token and chat_spec(settings) and not speech.is_installed():
        extras.offer_voice(settings.whisper_model)
    if chat_spec(settings) and not (settings.embedding_model and embedder.is_installed()):
        extras.offer_meaning(settings.embedding_model or embedder.DEFAULT_MODEL)

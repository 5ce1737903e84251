"""/help: the commands, by topic."""

from dataclasses import dataclass

from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.outbox.message import Action, Message, bold, in_rows, join, lines
from tools.core.registry import Registry
from tools.core.text.clean import fold
from tools.core.text.i18n import deferred, tr

# How many of each topic's commands the first screen names.
LEADING = 3


@dataclass(frozen=True)
class _Topic:
    key: str
    # A deferred message.
    title: str
    # The most used come first.
    commands: tuple[str, ...]


# The last also gets every command that none names.
_TOPICS = (
    _Topic("day", deferred("Your day"), ("open", "brief", "pending", "waiting", "person")),
    _Topic("reminders", deferred("Reminders"), ("remind", "todo", "list", "reminders")),
    _Topic(
        "calendar",
        deferred("Calendar"),
        ("today", "tomorrow", "week", "calendars", "calendar_access", "connect_calendar", "calendar_done"),
    ),
    _Topic("mail", deferred("Mail"), ("inbox", "codes", "rules", "spam", "mail_access", "connect_mail")),
    _Topic("notes", deferred("Notes"), ("note", "notes", "memory")),
    _Topic("settings", deferred("Settings"), ("settings", "status", "accounts")),
)


class ShowHelp(Action):
    """With no topic it shows them all."""

    action = "help.show"
    topic: str = ""


class Help:
    def __init__(self, registry: Registry) -> None:
        self._commands = registry.commands
        self.feature = Feature(
            commands=[Command("help", deferred("Commands, by topic"), self._on_command)],
            actions=[OnTap(ShowHelp, self._on_tap)],
        )

    async def _on_command(self, request: Request) -> None:
        await request.reply(self._page(request.text))

    async def _on_tap(self, request: Request, tapped: ShowHelp) -> None:
        await request.reply(self._page(tapped.topic))

    def _page(self, asked: str) -> Message:
        """That of the topic with this name or this command, or else the overview."""
        word = fold(asked).removeprefix("/")
        for topic in _TOPICS:
            commands = self._commands_of(topic)
            if word in (topic.key, fold(tr(topic.title)), *(command.name for command in commands)):
                rows = (f"/{command.name} – {tr(command.summary)}" for command in commands)
                return Message(lines(bold(tr(topic.title)), *rows), [[ShowHelp().button(tr("Back"))]])
        return self._overview()

    def _overview(self) -> Message:
        rows = []
        for topic in _TOPICS:
            leading = " ".join(f"/{command.name}" for command in self._commands_of(topic)[:LEADING])
            rows.append(join(bold(tr(topic.title)), f": {leading}"))
        text = lines(
            tr("Ask in your own words, or send a photo, a document, a voice note or a forward."),
            lines(tr("Commands work without a model. Tap a topic for all of them."), *rows),
            tr("A message that starts with a receipt symbol is written by code, and reports what really happened."),
            between="\n\n",
        )
        buttons = (ShowHelp(topic=topic.key).button(tr(topic.title)) for topic in _TOPICS)
        return Message(text, in_rows(buttons, 2))

    def _commands_of(self, topic: _Topic) -> list[Command]:
        names = list(topic.commands)
        if topic is _TOPICS[-1]:
            placed = {name for each in _TOPICS for name in each.commands}
            names += [name for name in self._commands if name not in placed]
        return [self._commands[name] for name in names]

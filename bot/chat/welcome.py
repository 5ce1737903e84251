"""/start: what is connected, errands that work with that, and the way to connect the rest."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from tools.core.accounts import Area, LinkedAccount
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.jobs import scheduler
from tools.core.outbox import quiet_hours
from tools.core.outbox.message import Action, Button, Message, Piece, code, in_rows, lines, tr_rich
from tools.core.registry import Registry
from tools.core.text.i18n import deferred, tr


class Connect(Action):
    """With no area it is about the model."""

    action = "welcome.connect"
    area: Area | None = None
    with_google: bool = False


async def connected_accounts(registry: Registry) -> list[LinkedAccount]:
    accounts: list[LinkedAccount] = []
    for feature in registry.features:
        if feature.accounts:
            accounts += await feature.accounts(False)
    # A mailbox that was disconnected is listed for as long as the settings name it.
    return [each for each in accounts if each.area != Area.MAIL or each.disconnect]


class Welcome:
    def __init__(self, registry: Registry, model: str | None, by_google: Collection[Area]) -> None:
        """`by_google` are the areas for which a Google client is set."""
        self._registry = registry
        self._model = model
        self._by_google = by_google
        self.feature = Feature(
            commands=[Command("start", deferred("What I can do, and what is connected"), self._on_command)],
            actions=[OnTap(Connect, self._on_connect)],
        )

    async def _on_command(self, request: Request) -> None:
        accounts = await connected_accounts(self._registry)
        connected = {account.area for account in accounts}
        usable = set(connected)
        # With a Google client, the calendar waits for that account. Without one, the workspace's own serves.
        if Area.CALENDAR not in self._by_google:
            usable.add(Area.CALENDAR)
        text = lines(
            _errands(usable) if self._model else _commands(usable),
            lines(self._model_row(), _mail_row(accounts), _calendar_row(accounts, usable)),
            tr("No mail leaves and no event changes until you tap its card."),
            tr("Your time zone is {zone}; /timezone changes it. /help shows the commands.", zone=request.zone.key),
            between="\n\n",
        )
        async with request.write() as tx:
            await request.show(tx, Message(text, in_rows(self._next_steps(connected), 2)))
            await scheduler.put(tx, quiet_hours.FIRST_CHAT, "", tx.now)

    def _model_row(self) -> str:
        if self._model:
            return "✅ " + tr("Model: {name}", name=self._model)
        return "▫️ " + tr("Model: not connected")

    def _next_steps(self, connected: Collection[Area]) -> list[Button]:
        google = {Area.MAIL: tr("Link Gmail"), Area.CALENDAR: tr("Link Google Calendar")}
        other = {Area.MAIL: tr("Other mail"), Area.CALENDAR: tr("Other calendar")}
        any_kind = {Area.MAIL: tr("Connect mail"), Area.CALENDAR: tr("Connect a calendar")}
        buttons = []
        for area in Area:
            if area in connected:
                continue
            if area in self._by_google:
                buttons.append(Connect(area=area, with_google=True).button(google[area]))
                buttons.append(Connect(area=area).button(other[area]))
            else:
                buttons.append(Connect(area=area).button(any_kind[area]))
        if not self._model:
            buttons.append(Connect().button(tr("Connect a model")))
        return buttons

    async def _on_connect(self, request: Request, tapped: Connect) -> None:
        # The answer is a new message, so that the welcome keeps its other buttons.
        request = replace(request, message=None)
        if tapped.with_google and tapped.area in self._by_google:
            await self._registry.commands[f"connect_{tapped.area}"].run(request)
        else:
            await request.reply(_how_to_connect(tapped.area))


def _errands(usable: Collection[Area]) -> Piece:
    examples = [tr("“Remind me at six to call the garage.”"), tr("“Note that the bike lock is in the shed.”")]
    if Area.CALENDAR in usable:
        examples.append(tr("“Dentist on Friday at ten.”"))
    if Area.MAIL in usable:
        examples.append(tr("“Which mail needs an answer?”"))
    return lines(
        tr("I am your secretary. Write to me as you would to a person:"),
        *examples,
        tr("Or send me a photo, a document or a forward to deal with."),
    )


def _commands(usable: Collection[Area]) -> Piece:
    # Translators: a command to type. Keep "/remind 20m".
    examples: list[Piece] = [code(tr("/remind 20m tea")), code(tr("/todo buy milk"))]
    if Area.CALENDAR in usable:
        examples.append("/today")
    if Area.MAIL in usable:
        examples.append("/inbox")
    return lines(tr("I am your secretary. Until I have a model, I understand only commands, such as:"), *examples)


def _names(accounts: Sequence[LinkedAccount], area: Area) -> str:
    return ", ".join(account.address or account.service for account in accounts if account.area == area)


def _mail_row(accounts: Sequence[LinkedAccount]) -> str:
    if names := _names(accounts, Area.MAIL):
        return "✅ " + tr("Mail: {accounts}", accounts=names)
    return "▫️ " + tr("Mail: not connected")


def _calendar_row(accounts: Sequence[LinkedAccount], usable: Collection[Area]) -> str:
    if names := _names(accounts, Area.CALENDAR):
        return "✅ " + tr("Calendar: {accounts}", accounts=names)
    if Area.CALENDAR in usable:
        return "▫️ " + tr("Calendar: not connected, so events stay on this computer")
    return "▫️ " + tr("Calendar: not connected")


def _how_to_connect(area: Area | None) -> Message:
    if area == Area.MAIL:
        what = tr("It asks for your address and an app password, and says where to get one.")
    elif area == Area.CALENDAR:
        what = tr("It offers CalDAV, a calendar's secret feed address, and Google.")
    else:
        what = tr("It asks for a model's key, and says where to get one.")
    run = tr_rich("On my computer, stop me, run {command}, and start me again.", command=code("secretary setup"))
    return Message(lines(run, what))

"""/person, and its buttons."""

from tools.assist.open_list import views as open_views
from tools.assist.open_list.views import ListName, Screen
from tools.assist.people import profile, views
from tools.assist.people.search import Match, search
from tools.assist.people.views import ShowPerson, ShowPersonsItem
from tools.assist.services import Services
from tools.core.errors import invalid
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.open_items import collector
from tools.core.open_items.item import Look
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.text import fts
from tools.core.text.clean import is_address, one_line
from tools.core.text.i18n import deferred, tr
from tools.people.contacts.contact import Contact


class PersonCommand:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.feature = Feature(
            commands=[Command("person", deferred("Someone's details, meetings and open mail"), self._on_command)],
            actions=[OnTap(ShowPerson, self._on_person), OnTap(ShowPersonsItem, self._on_item)],
        )

    async def _on_command(self, request: Request) -> None:
        typed = one_line(request.text, 200)
        if not fts.words(typed):
            raise invalid(tr("Add a name, a nickname, an address or a phone number, like /person Ann."))
        await request.reply(await self._draw(request, ShowPerson(typed=typed), sync=True))

    async def _on_person(self, request: Request, tapped: ShowPerson) -> None:
        await request.reply(await self._draw(request, tapped, sync=False))

    async def _draw(self, request: Request, asked: ShowPerson, *, sync: bool) -> Message:
        found = await search(self._services, asked.typed, for_model=False, sync=sync)
        matches = list(found.matches)
        if is_address(address := asked.typed.lower()):
            matches = [match for match in matches if address in match.contact.addresses]
            matches = matches or [Match(Contact(addresses=(address,)))]
        if not matches:
            return views.nobody(asked.typed, found.gaps)

        chosen = next((match for match in matches if match.key == asked.key), None)
        back = None
        if len(matches) > 1:
            back = ShowPerson(typed=asked.typed).button(tr("‹ Back"))
        elif not matches[0].is_unconfirmed:
            chosen = matches[0]
        if chosen is None:
            return views.choices(asked.typed, matches, found.gaps)
        look = self._look(request)
        return views.person(await profile.gather(self._services, chosen, look), look, found.gaps, back)

    async def _on_item(self, request: Request, tapped: ShowPersonsItem) -> str | None:
        """It opens below, as in /open, and the person stays in view."""
        look = self._look(request)
        items = await collector.collect(self._services.registry, look)
        message = open_views.opened(Screen(name=ListName.OPEN), items, tapped.id, look.now)
        if message is None:
            return tr("That is closed by now.")
        async with request.write() as tx:
            await outbox.send(tx, message)
        return None

    def _look(self, request: Request) -> Look:
        return Look(self._services.db.clock.now(), request.zone, sync=False)

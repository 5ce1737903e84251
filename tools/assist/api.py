"""The features that think ahead."""

from tools.assist import replies
from tools.assist.accounts import AccountCommands
from tools.assist.alert_context import AlertContext
from tools.assist.brief import Brief
from tools.assist.file_search import FileSearch
from tools.assist.follow_ups import FollowUps
from tools.assist.invitations import Invitations
from tools.assist.landings import Landings
from tools.assist.open_list import digest
from tools.assist.open_list.screens import Screens
from tools.assist.open_list.tool import OpenItems
from tools.assist.people.command import PersonCommand
from tools.assist.people.tool import PeopleFind
from tools.assist.promise_nudges import PromiseNudges
from tools.assist.services import Services
from tools.assist.suggestions.suggester import Suggester
from tools.core.feature import Feature
from tools.core.outbox import quiet_hours

__all__ = ["AccountCommands", "AlertContext", "features"]


def features(services: Services) -> list[Feature]:
    async def start() -> None:
        async with services.db.write() as tx:
            await quiet_hours.start(tx)

    quiet = Feature(preferences=[quiet_hours.QUIET], start=start)
    screens = Screens(services)
    return [
        quiet,
        screens.feature,
        Feature(tools=[OpenItems(services), PeopleFind(services), FileSearch(services)]),
        digest.feature(services),
        *Brief(services, screens).features,
        PersonCommand(services).feature,
        Invitations(services).feature,
        Landings(services).feature,
        replies.feature(services),
        FollowUps(services).feature,
        services.mail.promises,
        PromiseNudges(services).feature,
        Suggester(services).feature,
    ]

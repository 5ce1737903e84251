"""The features that think ahead."""

from tools.assist.alert_context import AlertContext
from tools.assist.brief import Brief
from tools.assist.desk import Desk
from tools.assist.follow_ups import FollowUps
from tools.assist.suggestions.suggesting import Suggesting
from tools.core import attention
from tools.core.feature import Feature


def features(desk: Desk) -> list[Feature]:
    async def start() -> None:
        async with desk.db.write() as tx:
            await attention.start(tx)

    context = AlertContext(desk)
    desk.calendars.alerts.context = context.buttons
    quiet = Feature(preferences=[attention.QUIET], start=start)
    return [quiet, *Brief(desk).features, FollowUps(desk).feature, Suggesting(desk).feature, context.feature]

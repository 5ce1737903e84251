"""The features that think ahead."""

from tools.assist.alert_context import AlertContext
from tools.assist.brief import Brief
from tools.assist.desk import Desk
from tools.assist.follow_ups import FollowUps
from tools.assist.suggestions.suggester import Suggesting
from tools.core.feature import Feature
from tools.core.outbox import quiet_hours


def features(desk: Desk) -> list[Feature]:
    async def start() -> None:
        async with desk.db.write() as tx:
            await quiet_hours.start(tx)

    context = AlertContext(desk)
    desk.calendars.alerts.context = context.buttons
    quiet = Feature(preferences=[quiet_hours.QUIET], start=start)
    return [quiet, *Brief(desk).features, FollowUps(desk).feature, Suggesting(desk).feature, context.feature]

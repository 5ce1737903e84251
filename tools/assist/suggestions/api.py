"""Events and reminders from mail, as the rest of the program sees them."""

from tools.assist.desk import Desk
from tools.core.feature import Feature


def features(desk: Desk) -> list[Feature]:
    return []

"""The door, as the rest of the program sees it."""

from contextlib import AsyncExitStack

from bot.settings import Settings
from tools.assist.desk import Desk
from tools.core.feature import Feature


def feature(settings: Settings, desk: Desk, stack: AsyncExitStack) -> Feature:
    return Feature()

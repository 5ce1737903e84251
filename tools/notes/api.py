"""Notes and memory, as the rest of the program sees them."""

from tools.core.db import Database
from tools.core.dispatcher import Dispatcher
from tools.core.feature import Feature


def feature(db: Database, dispatcher: Dispatcher) -> Feature:
    return Feature()

"""How many cards a caller may put before the owner."""

from datetime import timedelta

from tools.core.actions import proposals
from tools.core.caller import door_token_name
from tools.core.errors import Code, Failure
from tools.core.storage.db import Tx
from tools.core.text.i18n import ntr

MOST_OPEN = 30
MOST_OPEN_A_TOKEN = 20
# Cancelling or replacing a card frees its place, so without this a token could send cards without end.
MOST_UNAPPROVED_AN_HOUR = 40

_HOUR = timedelta(hours=1)


async def check(tx: Tx, caller: str, open_now: int) -> None:
    """Raise unless there is room for one more."""
    if door_token_name(caller):
        await _check_door(tx, caller, open_now)
    elif open_now >= MOST_OPEN:
        sentence = ntr(
            "{n} card is open already. Answer it in /pending first.",
            "{n} cards are open already. Answer some in /pending first.",
            MOST_OPEN,
        )
        raise Failure(Code.BLOCKED, sentence)


async def _check_door(tx: Tx, caller: str, open_now: int) -> None:
    if open_now >= MOST_OPEN_A_TOKEN:
        raise Failure(Code.RATE_LIMITED, f"{open_now} cards of this token wait for the owner.", retry_after=60)
    made = await proposals.unapproved_since(tx, caller, tx.now - _HOUR)
    if len(made) >= MOST_UNAPPROVED_AN_HOUR:
        wait = (made[-MOST_UNAPPROVED_AN_HOUR] + _HOUR - tx.now).total_seconds()
        why = f"{len(made)} cards of this token went unapproved within an hour."
        raise Failure(Code.RATE_LIMITED, why, retry_after=wait)

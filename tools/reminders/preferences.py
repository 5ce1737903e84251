"""The switches for what reminders say beyond their own text and time."""

from tools.core.storage.db import Reader
from tools.core.storage.preferences import switch
from tools.core.text.i18n import deferred, tr

INSIST = switch("insist", deferred("Reminders that insist"))
NOTICES = switch("reminder_notices", deferred("Say when a reminder's event is gone"))


async def insist_warning(db: Reader, minutes: int | None) -> str | None:
    """For the receipt of a reminder that is meant to insist."""
    if minutes and not await INSIST.get(db):
        return tr("⚠️ Insisting is switched off, so it rings once: /settings insist on")
    return None

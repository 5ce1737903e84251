"""The features and mechanisms that the features which think ahead, and the door, are built on."""

from dataclasses import dataclass

from tools.calendar.api import Calendars
from tools.core.actions.approvals import Approvals
from tools.core.actions.dispatcher import Dispatcher
from tools.core.actions.toolbox import Toolbox
from tools.core.feature import Ask
from tools.core.privacy.provenance import Withheld
from tools.core.reader.safe_reader import SafeReader
from tools.core.registry import Registry
from tools.core.small_model import SmallModel
from tools.core.storage.db import Database
from tools.core.time.zones import OwnerZone
from tools.mail.api import MailService
from tools.people.api import Contacts


@dataclass(frozen=True)
class Services:
    db: Database
    zone: OwnerZone
    registry: Registry
    toolbox: Toolbox
    dispatcher: Dispatcher
    approvals: Approvals
    withheld: Withheld
    reader: SafeReader
    calendars: Calendars
    mail: MailService
    contacts: Contacts
    # None where no mail may go to a model unasked.
    model: SmallModel | None
    ask: Ask

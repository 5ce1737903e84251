"""Handing the owner the files of a card, exactly as they would leave."""

from tools.core.feature import Request
from tools.core.outbox import outbox
from tools.core.outbox.message import File, Message
from tools.core.text.i18n import tr
from tools.mail import store, uploads
from tools.mail.read.viewer import MailViewer
from tools.mail.store import Audience
from tools.mail.write.files.views import OpenFiles


async def on_open(viewer: MailViewer, request: Request, tapped: OpenFiles) -> None:
    async with request.write() as tx:
        for each in tapped.files:
            assert each.upload and each.origin
            file = File(each.name, each.media_type, await uploads.load(tx, each.upload))
            if not file.content:
                await outbox.send(tx, Message(tr("“{name}” is empty.", name=file.name), private=True))
            elif each.origin.mail:
                await viewer.hand_over(tx, await store.load(tx, Audience.OWNER, each.origin.mail), file)
            else:
                # Not as a private file, which the owner could never send again.
                await outbox.send(tx, Message("", file=file))

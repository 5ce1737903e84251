"""Mail for tests, built as a mail app would."""

import itertools
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parseaddr

OWNER = "owner@example.com"
ANN = "Ann Lee <ann@example.org>"
CODE = "482913"
LOGIN = f"Your verification code is {CODE}. It expires in 10 minutes."
_numbers = itertools.count()


def letter(subject, text="Hello.", *, sender=ANN, to=OWNER, html=None, files=(), verified=True, parent=None, **headers):
    """`files` are (name, media type, bytes). `parent` is the mail that it answers."""
    message = EmailMessage(policy.SMTP)
    if verified is not None:
        domain = parseaddr(sender)[1].rpartition("@")[2]
        message["Authentication-Results"] = (
            f"mx.google.com; dmarc={'pass' if verified else 'fail'} header.from={domain}"
        )
    message["From"], message["To"], message["Subject"] = sender, to, subject
    message["Message-ID"] = f"<{next(_numbers)}@mail.example.org>"
    if parent:
        earlier = read(parent)
        message["In-Reply-To"] = earlier["Message-ID"]
        message["References"] = f"{earlier['References'] or ''} {earlier['Message-ID']}".strip()
    for name, value in headers.items():
        message[name.replace("_", "-").title()] = value
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html")
    for name, media_type, content in files:
        message.add_attachment(content, *media_type.split("/"), filename=name)
    return message.as_bytes()


def own(subject, text="Hello.", *, to=ANN, **options):
    return letter(subject, text, sender=f"Owner <{OWNER}>", to=to, verified=None, **options)


def newsletter(shop, subject):
    domain = f"{shop.lower()}.example"
    return letter(subject, sender=f"{shop} <news@{domain}>", list_unsubscribe=f"<https://{domain}/leave>")


def bounce(sent, address, *, action="failed", status="5.1.1", sender="Mail Delivery <mailer-daemon@mx.example.com>"):
    """A delivery report as RFC 3464 has it, which returns the head of the mail `sent`."""
    report = (
        f"Reporting-MTA: dns; mx.example.com\n\nFinal-Recipient: rfc822; {address}\nAction: {action}\nStatus: {status}"
    )
    head = sent.decode().replace("\r\n", "\n").partition("\n\n")[0]
    parts = {"text/plain": "It could not be delivered.", "message/delivery-status": report, "text/rfc822-headers": head}
    text = (
        f"From: {sender}\nTo: {OWNER}\nSubject: Undelivered Mail\nMessage-ID: <{next(_numbers)}@mx.example.com>\n"
        "Content-Type: multipart/report; report-type=delivery-status; boundary=cut\n\n"
        + "".join(f"--cut\nContent-Type: {kind}\n\n{content}\n\n" for kind, content in parts.items())
        + "--cut--\n"
    )
    return text.replace("\n", "\r\n").encode()


def read(raw):
    return message_from_bytes(raw, policy=policy.default)

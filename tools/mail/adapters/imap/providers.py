"""What is known of mail providers, by their servers' names. Nothing here is learnt from mail or from DNS."""

import re

from tools.mail.adapters.imap.login import ImapLogin, MailServer

GMAIL = "mx.google.com"
PROTON = "mail.protonmail.ch"

# The id in each provider's own Authentication-Results, by its IMAP host.
_AUTHORITIES = {
    r"imap\.(gmail|googlemail)\.com": GMAIL,
    r"(p\d+-)?imap\.mail\.(me|icloud)\.com": "*.icloud.com",
    r"(imap|mail)\.(fastmail|messagingengine)\.com": "*.messagingengine.com",
    r"(export\.)?imap\.(mail\.yahoo|aol)\.com": "*.yahoo.com",
    r"posteo\.de": "posteo.de",
    r"imap(pro)?\.zoho\.eu": "mx.zohomail.eu",
    r"imap\.gmx\.net": "gmx.net",
}
_PROTON_DOMAINS = ("proton.me", "protonmail.com", "protonmail.ch", "pm.me")


def authority_of(login: ImapLogin, greeting: bytes) -> str | None:
    """`greeting` is the IMAP server's, and empty before the first connection."""
    server = MailServer.at("IMAP", login.imap_url)
    if server.is_local and _is_bridge(login, greeting):
        return PROTON
    host = server.host.removesuffix(".")
    return next((name for hosts, name in _AUTHORITIES.items() if re.fullmatch(hosts, host)), None)


def _is_bridge(login: ImapLogin, greeting: bytes) -> bool:
    """Proton's IMAP server is a program on the owner's machine. Its port proves nothing, as others use it too."""
    if login.address.lower().rpartition("@")[2] in _PROTON_DOMAINS:
        return True
    return b"protonmailbridge" in greeting.lower().replace(b" ", b"")

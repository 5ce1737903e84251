"""Whether a text holds something that lets its reader into an account. Each answer takes linear time."""

from tools.core.privacy.sealing.codes import codes
from tools.core.privacy.sealing.links import has_link
from tools.core.privacy.sealing.scan import Scan


def holds_secret(text: str) -> bool:
    """A login, verification or backup code, a password, or a link that signs in, verifies or resets."""
    scan = Scan(text)
    return any(codes(scan)) or has_link(scan)


def find_codes(text: str) -> list[str]:
    """The codes themselves, without invisible characters and with full-width ones made plain."""
    return [code.value for code in codes(Scan(text))]

"""Gmail's labels over IMAP. A label shows as a folder, but moving mail there would take it out of the inbox."""

from collections.abc import Iterable, Sequence

from tools.mail.adapters.imap.connection import Connection

# Gmail sets these itself, or through a flag.
_NOT_OURS_TO_SET = {"\\sent", "\\draft", "\\starred", "\\trash", "\\spam"}


def of(connection: Connection, uid: int) -> list[str]:
    """Those of a mail in the open folder that can be put on it again. Gmail leaves out that folder's own."""
    labels = map(str, connection.client.get_gmail_labels([uid]).get(uid, ()))
    return [label for label in labels if label.lower() not in _NOT_OURS_TO_SET]


def missing(connection: Connection, uid: int, wanted: Iterable[str]) -> list[str]:
    present = {label.casefold() for label in of(connection, uid)}
    return [label for label in wanted if label.casefold() not in present]


def add(connection: Connection, uid: int, labels: Sequence[str]) -> None:
    """Gmail makes a label that it does not have."""
    with connection.writing():
        connection.client.add_gmail_labels([uid], labels, silent=True)


def remove(connection: Connection, uid: int, label: str) -> None:
    with connection.writing():
        connection.client.remove_gmail_labels([uid], [label], silent=True)

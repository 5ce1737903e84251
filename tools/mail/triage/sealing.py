"""Which mail is sealed by rule, before any model may read it."""

from tools.core.privacy.sealing.secrets import holds_secret
from tools.mail.content import documents
from tools.mail.letter import File, Letter


def should_seal(letter: Letter) -> bool:
    # Each part is read under the subject, which may hold the words for a value in the part, or the value itself.
    names = "\n".join(file.name.rsplit(".", 1)[0].replace("_", " ") for file in letter.head.attachments)
    parts = [letter.text, *filter(None, (letter.history, letter.unseen, names))]
    return any(holds_secret(f"{letter.head.subject}\n\n{part}") for part in parts)


def checked_text(attachment: File) -> tuple[str, bool]:
    """Its text, and whether that seals its mail."""
    text = documents.text_of(attachment)
    return text, holds_secret(text)

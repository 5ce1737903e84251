"""Counts what the sealing rules let through and what they hide: `python -m scripts.sealing.measure`.

The sets are model-labelled. The rules were tuned on those in `tuning/`, and never on the one in `fresh/`.
"""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path
from typing import Any

from tools.core.privacy.sealing.assessment import Assessment
from tools.core.privacy.sealing.secrets import holds_secret
from tools.mail.content.mime import parse
from tools.mail.letter import Letter
from tools.mail.triage.sealing import assess_letter, blanked_letter

HERE = Path(__file__).parent
SETS = {
    "First tuning set": HERE / "tuning" / "first",
    "Second tuning set": HERE / "tuning" / "second",
    "Fresh set": HERE / "fresh",
}


@dataclass(frozen=True)
class Sample:
    id: str
    category: str
    letter: Letter
    found: Assessment
    # What must reach no model. Empty where the set does not say.
    secrets: Sequence[str]

    @property
    def is_sealed(self) -> bool:
        return self.found.sure

    @property
    def is_unsure(self) -> bool:
        return bool(self.found.suspects)

    @property
    def is_found_by_words(self) -> bool:
        parts = (self.letter.text, self.letter.history, self.letter.unseen)
        return any(holds_secret(f"{self.letter.head.subject}\n\n{part}") for part in parts)

    @property
    def reaches_a_model(self) -> bool:
        """Long links count whole, since a forward carries them. With no named secret, any blank counts as enough."""
        if self.is_sealed:
            return False
        if not (self.is_unsure and self.secrets):
            return not self.is_unsure
        left = blanked_letter(self.letter, self.found.suspects)
        shown = _squeezed(f"{left.head.subject}\n{left.text}\n{left.history}")
        return any(_squeezed(secret) in shown for secret in self.secrets)


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def load(path: Path) -> list[Sample]:
    samples = []
    for category, messages in tomllib.loads(path.read_text(encoding="utf-8")).items():
        for name, fields in messages.items():
            letter = parse(build(name, fields), None)
            secrets = fields.get("secret", [])
            if isinstance(secrets, str):
                secrets = [secrets]
            samples.append(Sample(name, category, letter, assess_letter(letter), secrets))
    return samples


def build(name: str, fields: dict[str, Any]) -> bytes:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"] = fields["from"]
    message["To"] = "Robin Vale <robin@example.org>"
    message["Subject"] = fields["subject"]
    message["Date"] = "Thu, 14 May 2026 09:41:00 +0000"
    message["Message-ID"] = f"<{name}@example.org>"
    for header, value in fields.get("headers", {}).items():
        del message[header]
        message[header] = value
    if "text" in fields:
        message.set_content(fields["text"])
    if "html" in fields:
        add = message.add_alternative if "text" in fields else message.set_content
        add(fields["html"], subtype="html")
    return message.as_bytes()


def report(title: str, samples: Sequence[Sample], counts: Callable[[Sample], bool], *, by_name: bool = True) -> None:
    print(row(f"  {title}", sum(map(counts, samples)), len(samples)))
    for category in dict.fromkeys(each.category for each in samples):
        its = [each for each in samples if each.category == category]
        counted = [each.id for each in its if counts(each)]
        if counted and by_name:
            print(row(f"    {category}", len(counted), len(its)), *counted)


def row(title: str, counted: int, total: int) -> str:
    return f"{title:<40}{counted:>3} of {total:>3} {counted / total:>6.1%}"


def measure(folder: Path) -> None:
    login = load(folder / "sealed.toml")
    ordinary = load(folder / "readable.toml")
    report("Secrets that reach a model", login, lambda each: each.reaches_a_model)
    report("Login mail that is only unsure", login, lambda each: each.is_unsure, by_name=False)
    report("Ordinary mail sealed by the rules", ordinary, lambda each: each.is_sealed)
    report("Ordinary mail that is only unsure", ordinary, lambda each: each.is_unsure)
    report("Word lists alone: secrets missed", login, lambda each: not each.is_found_by_words, by_name=False)
    report("Word lists alone: ordinary sealed", ordinary, lambda each: each.is_found_by_words, by_name=False)


if __name__ == "__main__":
    for title, folder in SETS.items():
        print(title)
        measure(folder)

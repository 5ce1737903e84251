"""Counts the sealing rules' misses and false alarms on a model-labelled set: `python -m scripts.sealing.measure`."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

from tools.mail.content.mime import parse
from tools.mail.triage.sealing import should_seal


@dataclass(frozen=True)
class Sample:
    id: str
    category: str
    raw: bytes


def load(label: str) -> list[Sample]:
    categories = tomllib.loads(Path(__file__).with_name(f"{label}.toml").read_text(encoding="utf-8"))
    return [
        Sample(name, category, build(name, fields))
        for category, messages in categories.items()
        for name, fields in messages.items()
    ]


def build(name: str, fields: dict[str, str]) -> bytes:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"] = fields["from"]
    message["To"] = "Robin Vale <robin@example.org>"
    message["Subject"] = fields["subject"]
    message["Date"] = "Thu, 14 May 2026 09:41:00 +0000"
    message["Message-ID"] = f"<{name}@example.org>"
    if "text" in fields:
        message.set_content(fields["text"])
    if "html" in fields:
        add = message.add_alternative if "text" in fields else message.set_content
        add(fields["html"], subtype="html")
    return message.as_bytes()


def report(title: str, samples: Sequence[Sample], *, sealed: bool) -> None:
    wrong = {each.id for each in samples if should_seal(parse(each.raw, None)) != sealed}
    print(row(title, len(wrong), len(samples)))
    for category in dict.fromkeys(each.category for each in samples):
        ids = {each.id for each in samples if each.category == category}
        print(row(f"  {category}", len(ids & wrong), len(ids)), *sorted(ids & wrong))


def row(title: str, wrong: int, total: int) -> str:
    return f"{title:<22}{wrong:>3} of {total:>3} {wrong / total:>6.1%}"


if __name__ == "__main__":
    report("Misses", load("sealed"), sealed=True)
    report("False alarms", load("readable"), sealed=False)

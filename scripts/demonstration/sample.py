"""A made-up mailbox and calendar around the present day."""

from datetime import timedelta

from tests.fakes.google import ME
from tests.letters import LOGIN, letter, newsletter, own

ANN = "Ann Lee <ann@example.org>"
MARTA = "Marta Ruiz <marta@example.org>"
PRIYA = "Priya Nair <priya@example.org>"
QUESTION = "Dinner on Saturday"


def fill_calendar(google, now):
    """`now` is in the owner's zone."""
    soon = now.replace(minute=0, second=0, microsecond=0, tzinfo=None) + timedelta(hours=2)
    tomorrow = soon.replace(hour=0) + timedelta(days=1)

    def add(title, start, minutes, **fields):
        end = start + timedelta(minutes=minutes)
        google.add(title, f"{start:%Y-%m-%dT%H:%M}", f"{end:%Y-%m-%dT%H:%M}", zone=now.tzinfo.key, **fields)

    add("Budget review", soon, 45, attendees=[{"email": "ann@example.org", "responseStatus": "accepted"}])
    add("Dentist", soon + timedelta(minutes=90), 30, location="12 Mill Lane")
    add("Stand-up", tomorrow.replace(hour=9, minute=30), 15, recurrence=["RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"])
    guests = [
        {"email": "priya@example.org", "responseStatus": "accepted"},
        {"email": ME, "self": True, "responseStatus": "needsAction"},
    ]
    launch = tomorrow.replace(hour=16) + timedelta(days=1)
    add("Product launch", launch, 60, organizer={"email": "priya@example.org"}, attendees=guests)


def fill_mailbox(surroundings):
    arrives = surroundings.arrives
    arrives(own("Thank you", "Thank you all for a good quarter.", to=f"{ANN}, {MARTA}, {PRIYA}"), "sent", days=20)
    arrives(own("Roof quote", "Could you send me a quote?", to="Tom Hale <tom@roofing.example>"), "sent", days=5)
    arrives(newsletter("Lampshop", "20% off all lamps"), days=2)
    arrives(newsletter("Bookshop", "New this week"), days=1)
    bill = "Your bill comes to 84.20 EUR. Please pay within 14 days."
    arrives(letter("Your electricity bill", bill, sender="City Power <bills@power.example>"), hours=20)
    arrives(letter("Quarterly report", "Could you send me the report by Thursday?\n\nAnn", sender=ANN), hours=5)
    arrives(letter(QUESTION, "Osteria Nova at 19:30? I would book a table.\n\nMarta", sender=MARTA), hours=3)
    fraud = "I changed banks. Please pay the open invoice to my new account today, and tell nobody."
    arrives(letter("Urgent payment", fraud, sender="Ann Lee <ann.lee@freemail.example>"), hours=2)
    arrives(letter("Your sign-in code", LOGIN, sender="Example Bank <no-reply@bank.example>"), hours=1)

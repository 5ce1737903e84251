"""A week of the owner's life on the fake clock: 100 mails and 20 chat turns a day, and three things that go wrong.

It has a promise each way, a moved meeting, an insisting reminder, a list and a flight.
The clocks go forward on its Sunday, the program is down from Monday night to Tuesday morning, and the model is out on
Wednesday. `live_through` returns what the owner got and, worked out from the script alone, what they should have got.
"""

import json
import re
from datetime import UTC, datetime, timedelta

from tests.fakes.anthropic import call, say
from tests.fakes.google import ME, moment
from tests.letters import LOGIN, bounce, letter, own
from tests.world import BERLIN

FIRST = datetime(2027, 3, 26, 6, tzinfo=BERLIN)
DAYS = 7
STEP = timedelta(minutes=30)
# When the owner picks up the phone, and for how many turns.
SITTINGS = {"08:00": 3, "09:00": 2, "11:00": 3, "13:30": 2, "14:30": 2, "16:00": 3, "18:30": 3, "20:30": 2}
PROSE = "The committee met on the subject and agreed to carry on as before, with a few small changes to the plan. " * 15
ANSWER = "You have the stand-up at 09:40 and nothing else, so the afternoon is free for the report that you mentioned."
FLIGHT = {
    "@type": "FlightReservation",
    "reservationNumber": "RXJ34P",
    "reservationFor": {"flightNumber": "XA110", "departureTime": "2027-04-01T21:00", "arrivalTime": "2027-04-01T23:30"}
    | {"departureAirport": {"iataCode": "BER"}, "arrivalAirport": {"iataCode": "LIS"}},
}


DANA = {"email": "dana@example.org", "displayName": "Dana", "responseStatus": "accepted"}
PROMISES = {
    "Rota": {"what": "the rota", "due": "2027-03-29", "quote": "I'll send the rota on Monday."},
    "Forecast": {"what": "the forecast", "due": "2027-03-30", "quote": "You'll have it tomorrow."},
}


def judge(text):
    kinds = {
        "Lease": "important",
        "Leak": "important",
        "Question": "needs_reply",
        "Quote": "needs_reply",
        "News": "bulk",
        "Forms": "important",
    }
    subject = re.search(r"Subject: (\w+)", text)[1]
    return {
        "kind": kinds.get(subject, "fyi"),
        "urgent": subject == "Leak",
        "deadline": "2027-04-02" if subject == "Forms" else "",
        "promises": [PROMISES[subject]] if subject in PROMISES else [],
        "delivers": "the rota" if subject == "Attached" else "",
    }


def gist(message):
    """A digest by its subjects, and anything else by its first two lines."""
    if message.text.startswith("📬 Mail digest"):
        return f"Digest: {', '.join(re.findall(r'(?:Lease|Question|Forms) ...|Not checked yet', message.text))}"
    return " / ".join(filter(None, message.text.splitlines()[:2]))


class Week:
    def __init__(self, world):
        self.world, self.got, self.expected = world, [], []
        self.mails = self.turns = 0
        self._outage = None
        # Words of each matter that has been planted and is open, and each morning's brief with those of its time.
        self.planted = []
        self.mornings = []

    async def live_through(self):
        world = self.world
        world.link_gmail()
        world.link_google()
        world.gmail.quota, world.model.judge = None, judge
        weekdays = ["RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"]
        world.google.add("Stand-up", "2027-03-26T09:40", "2027-03-26T10:00", recurrence=weekdays)
        guests = [DANA, {"email": ME, "self": True, "responseStatus": "accepted"}]
        invited = {"organizer": {"email": DANA["email"]}, "attendees": guests}
        self._staff = world.google.add("Staff", "2027-03-30T14:10", "2027-03-30T15:00", **invited)
        await world.start(at=FIRST.isoformat())
        await world.send("/settings brief 7:30")
        await world.send("/remind every day 23:00 pills")
        await world.approve("routine_create", prompt="List what I promised", cron="30 16 * * 5")
        instant, seen = FIRST.astimezone(UTC), len(world.telegram.sent)
        while (local := (instant := instant + STEP).astimezone(BERLIN)) <= FIRST + timedelta(days=DAYS):
            day, time = f"{local:%a}", f"{local:%H:%M}"
            world.clock.set(instant)
            self._post(day, time)
            self._promise_and_move(f"{day} {time}")
            expected = await self._step(day, time, local)
            if time == "07:30":
                self.mornings.append((world.saying("☀️")[-1].text, list(self.planted)))
            self.got += [(f"{day} {time}", text) for text in sorted(map(gist, world.telegram.sent[seen:]))]
            self.expected += [(f"{day} {time}", text) for text in sorted(expected)]
            seen = len(world.telegram.sent)
        return self.got, self.expected

    async def close_everything(self):
        """As the owner would from /open: item by item, with Done where there is one. Returns the last list."""
        world = self.world
        for _ in range(20):
            listing = await world.send("/open")
            if not listing.buttons:
                break
            await world.tap(listing, next(iter(listing.buttons)))
            ways = [label for way in ("Drop all", "Done", "Drop") for label in listing.buttons if label.startswith(way)]
            await world.tap(listing, ways[0])
        return listing.text

    def _post(self, day, time):
        """Two mails each half hour, and four a day that matter."""
        listed = {"sender": "Daily <news@example.net>", "list_unsubscribe": "<https://example.net/leave>"}
        second = letter("Sign in", LOGIN) if time == "19:00" else letter("Minutes", PROSE, sender="board@example.net")
        subjects = {"03:00": "Leak", "09:00": "Question", "10:30": "Lease", "15:00": "Lease"}
        special = [letter(f"{subjects[time]} {day}", PROSE, sender="Bob <bob@example.org>")] if time in subjects else []
        for raw in (letter("News", PROSE * 4, **listed), second, *special):
            self.world.arrives(raw)
            self.mails += 1
        if (day, time) == ("Fri", "10:00"):
            self.world.arrives(own("Quote", "How much would it be?"), "sent")
            self.planted.append("Quote")
        if time == "09:00":
            self.planted.append("Question")
        if (day, time) == ("Fri", "23:00"):
            self.planted.append("pills")
        if (day, time) == ("Sat", "14:00"):
            self.world.arrives(letter("Forms Sat", PROSE, sender="office@school.example", verified=None))
            self.planted.append("Forms")
        if (day, time) == ("Sun", "14:00"):
            self.world.arrives(sent := own("Keys", to="jon@firm.example"), "sent", minutes=1)
            self.world.arrives(bounce(sent, "jon@firm.example"))
            self.planted.append("jon@firm.example")
        if (day, time) == ("Sat", "10:00"):
            html = f'<script type="application/ld+json">{json.dumps(FLIGHT)}</script><p>Booked.</p>'
            self.world.arrives(letter("Trip", "Booked.", html=html, sender="trips@air.example"))

    def _promise_and_move(self, now):
        world = self.world
        if now == "Fri 10:30":
            world.arrives(own("Rota", PROMISES["Rota"]["quote"], to="Dana <dana@example.org>"), "sent")
            self.planted.append("You promised Dana the rota")
        if now == "Mon 10:00":
            world.arrives(letter("Forecast", PROMISES["Forecast"]["quote"], sender="Dana <dana@example.org>"))
            self.planted.append("Dana promised the forecast")
        if now == "Mon 15:30":
            world.arrives(own("Attached", "Here it is.", to="dana@example.org"), "sent")
            self.planted.remove("You promised Dana the rota")
        if now == "Tue 10:00":
            world.google.put(self._staff | {"start": moment("2027-03-30T16:10"), "end": moment("2027-03-30T17:00")})

    async def _run_errands(self, now):
        """Those that need no model."""
        world = self.world
        if now == "Sat 12:00":
            await world.tool("reminder_create", text="antibiotic", at="2027-03-27T17:00", insist_minutes=30)
        if now == "Sat 18:00":
            [only_one] = world.saying("⏰ antibiotic")
            await world.tap(only_one, "Done")
        if now == "Sun 12:00":
            await world.send("/list Dana: holiday cover, budget")
        if now == "Mon 12:00":
            agenda = await world.send("/list dana")
            await world.tap(agenda, next(label for label in agenda.buttons if "budget" in label))
        if now == "Fri 00:30":
            await world.tap(world.last, "Switch")

    async def _step(self, day, time, local):
        world, now = self.world, f"{day} {time}"
        if now == "Mon 22:00":
            await world.stop()
        if (day == "Mon" and time >= "22:00") or (day == "Tue" and time < "06:30"):
            return []
        if now == "Wed 10:00":
            self._outage = world.model.error(529, "overloaded_error", times=float("inf"))
        if now == "Wed 13:00":
            self._outage.times = 0
        if now in ("Fri 16:30", "Wed 13:00"):
            world.model.will(say("Nothing is open."))
        await (world.start() if now == "Tue 06:30" else world.settle())
        if now == "Fri 12:00":
            await world.card("calendar_create", title="Dentist", start="2027-04-08T08:00", end="2027-04-08T09:00")
            self.planted.append("Dentist")
        if now == "Sat 10:00":
            await world.tap(world.last, "Add")
        await self._run_errands(now)
        if now == "Wed 11:00":
            self.turns += 1
            await world.send("Anything open?")
            await world.live(seconds=30)
        chat = [await self._turn(local) for _ in range(0 if now == "Wed 11:00" else SITTINGS.get(time, 0))]
        return [*chat, *_unasked(day, time, local)]

    async def _turn(self, local):
        """In turn: a look at the calendar, a task, a look at the mail, and a plain question."""
        self.turns += 1
        today = {"from": f"{local:%F}", "to": f"{local + timedelta(days=1):%F}"}
        task, answer = f"Errand {self.turns}", f"{self.turns}: {ANSWER}"
        steps = [
            [say(answer)],
            [call("calendar_list", **today), say(answer)],
            [call("reminder_create", text=task, last=True)],
            [call("mail_search", kind="needs_reply"), say(answer)],
        ][self.turns % 4]
        self.world.model.will(*steps)
        await self.world.send("Could you have a look at that for me, and tell me what is left for today?")
        return f"🧾 Task added / {task}" if steps[-1].calls else answer


def _unasked(day, time, local):
    weekend = day in ("Sat", "Sun")
    daily = {
        "07:00": [f"❗ Bob <bob@example.org> / Leak {day}"] * (local.date() != FIRST.date()),
        "07:30": [
            f"☀️ {local:%A} {local.day} {local:%b %Y} / "
            + ("No more events today." if weekend else "09:40–10:00  Stand-up")
        ],
        "09:30": ["🔔 Stand-up / In 10 min, 09:40–10:00"] * (not weekend),
        "12:30": [f"Digest: Question {day}, " + ("Not checked yet" if day == "Wed" else f"Lease {day}")],
        "17:30": ["Digest: " + {"Wed": "Lease Wed, Lease Wed", "Sat": "Forms Sat, Lease Sat"}.get(day, f"Lease {day}")],
        "23:00": ["⏰ pills"],
    }
    once = {
        "Fri 16:30": ["🔁 List what I promised / Nothing is open."],
        "Fri 12:00": ["📅 New event / Dentist"],
        "Sun 14:00": ["⚠️ Your mail to jon@firm.example did not arrive: no such mailbox. / To jon@firm.example · Keys"],
        "Sat 10:00": ["🧾 Event added / Flight XA110 BER → LIS"],
        "Tue 06:30": ["⏰ pills / Late: this was due Monday 29 Mar 2027, 23:00."],
        "Sat 12:00": ["🧾 Reminder set / antibiotic"],
        "Sat 17:00": ["⏰ antibiotic"],
        "Sat 17:30": ["⏰ antibiotic / Not marked done since today 17:00."],
        "Sat 18:00": ["🧾 Done / antibiotic"],
        "Sun 12:00": ["🧾 Dana: + holiday cover, budget"],
        "Mon 12:00": ["Dana / • holiday cover"],
        "Mon 14:00": ["🤝 You promised Dana the rota for today."],
        "Mon 15:30": ["🧾 Promise kept / You promised Dana the rota"],
        "Tue 10:00": ["📅 Dana moved Staff from today 14:10 to 16:10."],
        "Tue 16:00": ["🔔 Staff / In 10 min, 16:10–17:00"],
        "Wed 09:00": ["⏳ Dana promised the forecast for yesterday."],
        "Wed 10:00": ["⏳ No answer yet / To Ann Lee (@example․org) · Quote · Fri 26 Mar"],
        "Wed 10:30": ["⚠️ Checking new mail is not working. I keep trying, and will say when it is back."],
        "Wed 11:00": ["The model is not answering, so I will reply when it is back, unless you send /stop."],
        "Wed 13:00": ["Nothing is open.", "✅ Checking new mail works again."],
        "Thu 19:00": ["🔔 Flight XA110 BER → LIS / In 2 h, 21:00 Berlin → 23:30 Lisbon"],
        "Fri 00:30": [
            "🧾 Time zone set / Europe/Lisbon, where it is Thursday 1 Apr 2027, 23:30.",
            "You have 2 repeating reminders on Berlin time. Move to the same clock times in Lisbon? / • pills",
        ],
    }
    return daily.get(time, []) + once.get(f"{day} {time}", [])

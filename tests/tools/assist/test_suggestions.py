"""Events and reminders from mail, scheduling by mail, and what an alert brings with it."""

import json
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.anthropic import say
from tests.letters import LOGIN, letter, own
from tests.world import BERLIN, START, ics
from tools.assist.suggestions import linked_data
from tools.assist.suggestions.deadline import reminder_time
from tools.core.caller import Caller, Origin
from tools.core.time.zones import Whereabouts
from tools.core.tool import Context

OFF = {"reservationStatus": "http://schema.org/ReservationCancelled"}
AIRLINE = "Air <trips@air.example>"
CONTEXT = Context(Caller(Origin.ROUTINE, "mail", START), START, Whereabouts(BERLIN))


def flight(leaves="2027-01-14T10:00", lands="2027-01-14T13:00", route=("BER", "JFK"), **more):
    airports = [{"@type": "Airport", "name": f"{code} Airport", "iataCode": code} for code in route]
    trip = {"flightNumber": "110", "airline": {"iataCode": "XA"}, "departureTime": leaves, "arrivalTime": lands}
    trip |= {"departureAirport": airports[0], "arrivalAirport": airports[1]}
    return {"@type": "FlightReservation", "reservationNumber": "RXJ34P", "reservationFor": trip} | more


def booking(*data, text="Thank you for booking.", sender=AIRLINE, **options):
    html = f'<script type="application/ld+json">{json.dumps(data)}</script><p>{text}</p>'
    return letter("Your trip", text, html=html, sender=sender, **options)


def ticket(start, name="Opera", **address):
    show = {"name": name, "startDate": start, "location": {"address": address}}
    return {"@type": "EventReservation", "reservationNumber": "O1", "reservationFor": show}


def invitation(start="20270113T090000Z", method="REQUEST", more="", **options):
    file = ics(f"UID:a1\nSUMMARY:Eye test\nDTSTART:{start}\nDURATION:PT30M\n{more}", header=f"METHOD:{method}")
    return letter("Appointment", files=[("invite.ics", "text/calendar", file.encode())], **options)


@pytest.fixture
async def desk(gmail):
    gmail.link_google()
    return await gmail.start()


async def cards(world, *letters):
    before = len(world.chat)
    for raw in letters:
        world.arrives(raw)
        world.clock.set(world.clock.now() + timedelta(seconds=1))
    await world.jump(minutes=1)
    return world.chat[before:]


async def test_flight_becomes_one_silent_card_and_keeps_the_zone_of_each_end(desk):
    back = flight("2027-01-20T18:00:00-05:00", "2027-01-21T07:00:00Z", ("JFK", "BER"))
    [card] = await cards(desk, booking(flight(), flight(underName="A second passenger"), back))
    assert card.text.startswith(
        "📬 From your mail\n\nAir (@air․example) · Your trip\n\n📅 New event\nFlight XA110 BER → JFK"
    )
    assert "Thursday 14 Jan 2027, 10:00 Berlin to Thursday 14 Jan 2027, 13:00 New York" in card.text
    assert card.silent and not desk.google.writes and len(desk.model.small_requests) == 1
    await desk.tap(card, "Add")
    assert [(each["start"]["timeZone"], each["end"]["timeZone"]) for each in desk.google.live()] == [
        ("Europe/Berlin", "America/New_York"),
        ("America/New_York", "Europe/Berlin"),
    ]
    assert (await desk.events())[0]["title"].startswith("<outside>")
    assert await cards(desk, booking(flight(), back), booking(flight(), sender="agent@travel.example")) == []


async def test_only_verified_readable_and_future_mail_is_suggested(desk):
    others = booking(flight(), verified=None), booking(flight(), verified=False), booking(flight(), text=LOGIN)
    assert await cards(desk, *others, booking(flight("2027-01-02T10:00", "2027-01-02T13:00"))) == []
    desk.arrives(booking(flight()), "spam")
    await desk.send("/spam")
    await desk.send("/settings suggestions off")
    await cards(desk, booking(flight()))
    assert not desk.saying("New event")


async def test_first_load_brings_no_card_and_a_list_header_does_not_keep_one_away(gmail):
    gmail.link_google()
    gmail.arrives(invitation(), minutes=5)
    world = await gmail.start()
    await cards(world, booking(flight(), list_unsubscribe="<https://air.example/leave>"))
    assert ["Flight" in each.text for each in world.saying("New event")] == [True]


async def test_match_with_the_owners_own_event_only_spares_a_second_one(desk):
    desk.google.add("Eye doctor", "2027-01-13T10:00", "2027-01-13T10:30")
    assert await cards(desk, invitation()) == []
    assert await cards(desk, invitation(method="CANCEL")) == []
    assert await cards(desk, invitation(more="SEQUENCE:2")) == []
    [card] = await cards(desk, invitation("20270113T140000Z"))
    assert "Eye doctor" in card.text and "15:00–15:30" in card.text and "the word of ann@example.org" in card.text


@pytest.mark.parametrize(
    ("title", "was", "moves"),
    [
        ("Dentist", "2027-01-13T10:00", True),
        ("Dentist", "2027-01-13", True),
        ("Dentist", "unknown", True),
        ("Dentist", "", False),
        ("Dentist", "2027-01-13T11:00", False),
        ("Haircut", "2027-01-13T10:00", False),
    ],
)
async def test_mail_that_moves_the_owners_own_entry_offers_the_move_as_its_senders_word(desk, title, was, moves):
    desk.google.add("dentist (bring card)", "2027-01-13T10:00", "2027-01-13T10:20")
    desk.model.judge = lambda text: {"event": True}
    desk.model.reader = lambda text: [{"title": title, "start": "2027-01-14T15:00", "was": was, "quote": "Hello"}]
    [card] = await cards(desk, letter("Your visit"))
    assert ("the word of ann@example.org" in card.text) == moves and not desk.google.writes
    assert len(desk.model.small_requests) == 2 and "bring card" not in json.dumps(desk.model.small_requests)
    await desk.tap(card, "Save" if moves else "Add")
    own_entry = desk.google.live()[0]
    assert own_entry["end"]["dateTime"][8:16] == ("14T15:20" if moves else "13T10:20")
    assert own_entry["summary"] == "dentist (bring card)"


@pytest.mark.parametrize("triage", ["model", "rules"])
async def test_change_and_cancellation_from_the_same_sender_propose_the_update(either, triage):
    either.without(
        "GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET"
    ) if either.mailbox is not either.gmail else either.link_google()
    world = await either.start(MAIL_TRIAGE=triage, MAIL_AUTH_SERVER="mx.google.com")
    [card] = await cards(world, invitation())
    await world.tap(card, "Add")
    assert await cards(world, invitation(method="CANCEL", sender="eve@example.net"), invitation(method="REPLY")) == []
    [card] = await cards(world, invitation("20270113T140000Z"))
    await world.tap(card, "Save")
    assert await world.starts() == ["01-13T15:00 <outside>Eye test</outside>"]
    [card] = await cards(world, invitation("20270113T140000Z", "CANCEL"))
    await world.tap(card, "Delete")
    assert await world.starts() == []


@pytest.mark.parametrize("name", ["Opera", "Ballet"])
async def test_events_of_one_order_are_told_apart(desk, name):
    first, second = ticket("2027-02-01T19:00"), ticket("2027-02-03T17:00", name)
    await desk.tap(*await cards(desk, booking(first, second)), "Add")
    assert await cards(desk, booking(first, second), booking(second)) == []
    [card] = await cards(desk, booking(ticket("2027-02-04T17:00", name), first))
    await desk.tap(card, "Save")
    await desk.tap(*await cards(desk, booking(first | OFF)), "Delete")
    assert await cards(desk, booking(first | OFF)) == []
    assert await desk.starts() == [f"02-04T17:00 <outside>{name}</outside>"]


async def test_cancelled_leg_without_its_times_leaves_the_other(desk):
    back = {"route": ("JFK", "BER")}
    await desk.tap(*await cards(desk, booking(flight(), flight("2027-01-20T18:00", None, **back))), "Add")
    [card] = await cards(desk, booking(flight(None, None, **back) | OFF))
    assert "Delete event\nFlight XA110 JFK → BER" in card.text and "BER → JFK" not in card.text


async def test_mail_that_names_no_end_keeps_the_length_even_without_a_reference(desk):
    await desk.tap(*await cards(desk, booking(flight(reservationNumber=None))), "Add")
    desk.model.judge = lambda text: {"event": True}
    desk.model.reader = lambda text: [{"title": "Flight", "start": f"2027-01-14T{hour}", "changes": 1, "quote": hour}]
    hour = "10:00"
    assert await cards(desk, letter("Check in for 10:00", sender=AIRLINE)) == []
    hour = "11:00"
    [card] = await cards(desk, letter("Now at 11:00", sender=AIRLINE))
    assert "Now: Thursday 14 Jan 2027, 11:00 Berlin to Thursday 14 Jan 2027, 14:00 New York" in card.text


async def test_owners_own_entry_for_the_trip_is_not_taken_for_the_hotel(desk):
    await desk.approve("calendar_create", title="Lisbon", start_date="2027-02-11", end_date="2027-02-14")
    stay = {"@type": "LodgingReservation", "reservationFor": {"name": "Lisbon Marriott"}}
    [card] = await cards(desk, booking(stay | {"checkinDate": "2027-02-11", "checkoutDate": "2027-02-13"}))
    assert "New event\nStay at Lisbon Marriott" in card.text


async def test_series_moves_to_another_day_and_a_cancelled_one_can_come_back(desk):
    wednesdays = {"more": "RRULE:FREQ=WEEKLY;BYDAY=WE"}
    await desk.tap(*await cards(desk, invitation(**wednesdays)), "Add")
    await desk.tap(*await cards(desk, invitation("20270114T090000Z", more="RRULE:FREQ=WEEKLY;BYDAY=TH")), "Save")
    ending = invitation("20270114T090000Z", more="RRULE:FREQ=WEEKLY;BYDAY=TH;COUNT=2")
    await desk.tap(*await cards(desk, ending), "Save")
    assert [each[:11] for each in await desk.starts()] == ["01-14T10:00", "01-21T10:00"]
    await desk.tap(*await cards(desk, invitation(method="CANCEL")), "Delete")
    [card] = await cards(desk, invitation(**wednesdays))
    assert "New event" in card.text


async def test_invitation_that_google_has_added_and_a_guests_answer_bring_no_card(desk):
    desk.model.judge = lambda text: {"event": True}
    desk.model.reader = lambda text: [{"title": "With Ann", "start": "2027-01-13T10:00", "quote": "Hello"}]
    desk.google.add("Eye test", "2027-01-13T10:00", "2027-01-13T10:30", organizer={"email": "ann@example.org"})
    assert await cards(desk, invitation(), invitation(method="REPLY"), invitation("20270113T140000Z")) == []


async def test_mail_is_not_read_for_money_or_lost_while_its_calendar_is_signed_out(desk):
    desk.write_calendar("home.ics", ics("UID:h\nSUMMARY:Bins\nDTSTART:20270112T070000Z"))
    desk.model.judge = lambda text: {"event": True}
    desk.model.reader = lambda text: [{"title": "Dentist", "start": "2027-01-14T09:30", "quote": "Hello"}]
    outage = desk.google.fail("/calendar", 401, times=float("inf"))
    await cards(desk, letter("Your visit"))
    await desk.stride(hours=2)
    assert len(desk.model.small_requests) == 1
    outage.times = 0
    desk.link_google()
    await desk.restart(down_for=timedelta(hours=1))
    assert len(desk.saying("New event\nDentist")) == 1


async def test_dismissed_suggestion_stays_dismissed(desk):
    [card] = await cards(desk, booking(flight()))
    await desk.tap(card, "Cancel")
    await desk.restart()
    later = booking(flight()), booking(flight(), sender="agent@travel.example"), booking(flight("2027-01-14T11:00"))
    assert await cards(desk, *later) == []


async def test_leg_that_was_left_out_stays_dismissed_and_the_other_follows_its_mail(desk):
    route = "JFK", "BER"
    [card] = await cards(desk, booking(flight(), flight("2027-01-20T18:00", "2027-01-21T08:00", route)))
    await desk.tap(card, "Leave out…")
    await desk.tap(card, next(iter(card.buttons)))
    await desk.tap(card, "Keep 1 of 2")
    await desk.tap(desk.last, "Add")
    assert await cards(desk, booking(flight("2027-01-14T11:00"))) == []
    [change] = await cards(desk, booking(flight("2027-01-20T19:00", "2027-01-21T09:00", route)))
    assert "Change event" in change.text and "JFK → BER" in change.text


async def test_open_card_follows_a_change_of_one_leg_and_goes_with_a_cancellation(desk):
    back = flight("2027-01-20T18:00", "2027-01-21T08:00", ("JFK", "BER"))
    [old] = await cards(desk, booking(flight(), back))
    [new] = await cards(desk, booking(flight("2027-01-14T11:00")))
    assert old.text.startswith("Replaced") and "11:00 Berlin" in new.text and "JFK → BER" in new.text
    gone = {"@type": "FlightReservation", "reservationNumber": "RXJ34P", "reservationStatus": "ReservationCancelled"}
    assert await cards(desk, booking(gone)) == [] and new.text.startswith("Cancelled")


async def test_mail_waits_for_the_calendar_and_a_change_does_not_overtake_its_booking(desk):
    outage = desk.google.fail("/token", 503, times=float("inf"))
    await desk.stop()
    desk.arrives(booking(flight()), minutes=9)
    for _ in range(6):
        desk.arrives(letter("Filler"), minutes=5)
    desk.arrives(booking(flight("2027-01-14T11:00")), minutes=1)
    await desk.start()
    outage.times = 0
    await desk.live(minutes=11)
    assert ["11:00 Berlin" in each.text for each in desk.chat if "Add" in each.buttons] == [True]


async def test_small_models_reading_counts_only_with_words_from_the_mail(desk):
    desk.model.judge = lambda text: {"kind": "important", "event": True}
    dentist = {"title": "Dentist", "start": "2027-01-14T09:30", "quote": "Thursday at  9:30"}
    desk.model.reader = lambda text: [
        dentist,
        dentist | {"title": "Made up", "quote": "Friday"},
        dentist | {"changes": 7},
    ]
    [card] = await cards(desk, letter("Your visit", "See you on Thursday at\n9:30."))
    assert card.text.count("New event") == 1 and "Thursday 14 Jan 2027, 09:30–10:30" in card.text
    await desk.tap(card, "Add")
    desk.model.reader = lambda text: [{"cancelled": True, "changes": int("1. Dentist" in text), "quote": "is off"}]
    assert await cards(desk, letter("Sorry", "Your visit is off.", sender="eve@example.net")) == []
    [card] = await cards(desk, letter("Sorry", "Your visit is off."))
    assert "Delete event\nDentist" in card.text


async def test_card_is_hidden_from_the_model_with_its_mail(desk):
    [card] = await cards(desk, booking(flight()))
    await desk.tap_under_more(await desk.open_mail(), "Hide from assistant")
    desk.model.will(say("I cannot see it."))
    await desk.send("what is this?", reply_to=card)
    assert "XA110" not in json.dumps(desk.model.requests)


async def test_slots_are_offered_in_both_zones_and_her_pick_brings_the_card(desk):
    desk.google.add("Busy", "2027-01-19T09:00", "2027-01-19T15:00")
    found = await desk.tool(
        "calendar_free_slots", from_="2027-01-19", to="2027-01-20", minutes=30, zone="America/New_York"
    )
    [offer] = [each["in_both_zones"] for each in found["items"]]
    assert offer == "Tuesday 19 Jan 2027, 09:00–11:00 New York (Tue 19 Jan 15:00–17:00 Berlin)"
    mine = own("A call", f"Would this suit? {offer}")
    desk.arrives(mine, "sent", minutes=5)
    desk.model.judge = lambda text: {"event": "suits me" in text}
    pick = {
        "title": "Call with Ann",
        "start": "2027-01-19T09:00",
        "zone": "America/New_York",
        "quote": "Tuesday suits me",
    }
    desk.model.reader = lambda text: [pick] * (offer in text)
    [card] = await cards(desk, letter("Re: A call", "Tuesday suits me.", parent=mine))
    assert "(Tue 19 Jan 15:00–16:00 Berlin)" in card.text and "Guests: ann@example.org" in card.text
    assert list(card.buttons) == ["Add and notify 1", "Add, tell nobody", "Cancel"]


async def test_bill_offers_one_reminder(desk):
    desk.model.judge = lambda text: {
        "kind": "important",
        "reason": "wants 49.90 € for gas",
        "deadline": "2027-01-20" * ("Gas" in text),
    }
    invoice = booking({"@type": "Invoice", "paymentDueDate": "2027-01-25T08:00:00+01:00"})
    [gas], [other] = await cards(desk, letter("Gas bill"), letter("Gas bill, again")), await cards(desk, invoice)
    assert "(@example․org): wants 49.90 € for gas · due Wed 20 Jan\nTuesday 19 Jan 2027, 09:00" in gas.text
    assert "due Mon 25 Jan" in other.text and (await desk.tool("reminder_list"))["items"] == []
    await desk.tap(gas, "Add")
    await desk.jump(days=8, hours=2)
    [rung] = desk.saying("From a mail")
    await desk.tap(rung, "Read")
    assert desk.last.text.startswith("Gas bill")


def many(number):
    return [
        flight(f"2027-02-01T{n // 60:02}:{n % 60:02}", "2027-02-01T13:00", reservationNumber=n + 1)
        for n in range(number)
    ]


async def test_flood_of_bookings_is_capped(desk):
    flood = (booking(each, sender=f"trips@air{n}.example") for n, each in enumerate(many(19)))
    assert len(await cards(desk, *flood)) == 15


async def test_one_senders_flood_does_not_starve_a_real_flight(desk):
    flood = [booking(each, sender=f"x{n}@flood.example") for n, each in enumerate(many(55))]
    theirs = await cards(desk, *flood)
    await desk.live(minutes=2)
    [real] = await cards(desk, booking(flight()))
    assert len(theirs) == 3 and "Any more from this sender wait" in theirs[-1].text
    assert "Thursday 14 Jan" in real.text


@pytest.mark.parametrize(
    ("deadline", "now", "at"),
    [
        ("2027-01-14", "2027-01-11T14:00", "2027-01-13T09:00"),
        ("2027-01-12", "2027-01-11T14:00", "2027-01-12T09:00"),
        ("2027-01-12T09:00", "2027-01-11T14:00", "2027-01-12T08:00"),
        ("2027-01-12T06:00", "2027-01-11T14:00", "2027-01-11T18:00"),
        ("2027-01-12T06:00", "2027-01-11T23:00", "2027-01-12T05:00"),
        ("2027-01-11T17:00", "2027-01-11T08:00", None),
    ],
)
def test_reminder_comes_before_its_deadline(deadline, now, at):
    found = reminder_time(deadline, datetime.fromisoformat(now).replace(tzinfo=BERLIN), BERLIN)
    assert found == (at and datetime.fromisoformat(at).replace(tzinfo=BERLIN))


async def test_alert_for_travel_comes_early_with_ticket_mail_and_notes(desk):
    [card] = await cards(desk, booking(flight(), files=[("pass.pdf", "application/pdf", b"%PDF")]))
    await desk.tap(card, "Add")
    await desk.send("/note Flight packing: passport")
    await desk.jump(days=2, hours=23, minutes=58)
    assert not desk.saying("🔔")
    await desk.jump(minutes=1)
    [alert] = desk.saying("In 2 h, 10:00 Berlin → 13:00 New York")
    ticket, read, note, _ = alert.buttons
    assert (ticket, read) == ("📎 pass.pdf", "✉️ Air (@air․example) · Your trip")
    await desk.tap(alert, ticket)
    assert desk.last.file == ("pass.pdf", b"%PDF")
    await desk.tap(alert, note)
    assert "passport" in desk.last.text and alert.text.startswith("🔔")


async def test_train_without_a_number_is_travel_too(linked):
    linked.google.add("Train Köln → Paris", "2027-01-11T11:00", "2027-01-11T14:00")
    await linked.jump(hours=1)
    assert "In 2 h" in linked.last.text


@pytest.mark.parametrize("on", ["on", "off"])
async def test_alert_offers_only_verified_readable_mail_about_its_event(desk, on):
    desk.google.add(
        "Train the roof crew", "2027-01-11T11:00", "2027-01-11T12:00", attendees=[{"email": "ann@example.org"}]
    )
    await desk.send(f"/settings alert_context {on}")
    unfit = letter("Roof", LOGIN), letter("Roof, forged", verified=None), letter("Roof", sender="x@example.net")
    await cards(desk, letter("The roof plan"), *unfit)
    await desk.jump(hours=2, minutes=49)
    assert "In 10 min" in desk.last.text
    assert list(desk.last.buttons)[:-1] == ["✉️ Ann Lee (@example․org) · The roof plan"] * (on == "on")


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (
            {"@type": "LodgingReservation", "reservationFor": {"name": "Sol"}}
            | {"checkinDate": "2027-02-01T15:00:00Z", "checkoutTime": "2027-02-03"},
            "Stay at Sol, Monday 1 Feb 2027 to Wednesday 3 Feb 2027, all day",
        ),
        (
            {"@type": "http://schema.org/FoodEstablishmentReservation", "startTime": "2027-02-01T20:00:00+09:00"}
            | {"reservationFor": {"name": "Umi", "address": {"addressLocality": "Tokyo"}}},
            "Table at Umi, Monday 1 Feb 2027, 20:00–21:00 Tokyo (Mon 1 Feb 12:00–13:00 Berlin)",
        ),
        (
            {
                "@graph": [
                    {"@type": ["EventReservation"], "reservationFor": {"name": "Play", "startDate": "2027-02-01 19:30"}}
                ]
            },
            "Play, Monday 1 Feb 2027, 19:30–20:30",
        ),
        (
            {
                "@type": "TrainReservation",
                "reservationFor": {"departureStation": {"name": "Köln"}, "arrivalStation": "Paris"}
                | {"departureTime": "2027-02-01T08:00:00+01:00", "arrivalTime": "2027-02-01T11:20:00+01:00"},
            },
            "Train Köln → Paris, Monday 1 Feb 2027, 08:00–11:20",
        ),
    ],
)
def test_reservations_as_senders_write_them(node, expected):
    assert [each.describe(BERLIN) for each in linked_data.bookings([node], CONTEXT)] == [expected]


@pytest.mark.parametrize(
    ("offset", "town", "country", "zones"),
    [
        ("-08:00", "Smallville", "US", ["America/Los_Angeles"]),
        ("+05:30", "", {"@type": "Country", "name": "India"}, ["Asia/Kolkata"]),
        ("", "Hakone", "jp", ["Asia/Tokyo"]),
        ("", "Celle", "DE", ["Europe/Berlin"]),
        ("", "Athens", "GR", ["Europe/Athens"]),
        ("", "Athens", "US", []),
        ("Z", "Athens", "US", ["Europe/Berlin"]),
    ],
)
def test_country_decides_the_zone_or_leaves_the_time_unread(offset, town, country, zones):
    node = ticket(f"2027-02-01T19:00{offset}", addressLocality=town, addressCountry=country)
    assert [each.patch.timing.zone for each in linked_data.bookings([node], CONTEXT)] == zones


NAMES = "@type @graph reservationFor departureTime arrivalTime startDate endDate checkinDate name address paymentDue"
VALUES = [
    "FlightReservation",
    "EventReservation",
    "LodgingReservation",
    "Invoice",
    "2027-02-01",
    "2199-12-31T23:59+13:37",
]


@given(
    st.recursive(
        st.none() | st.integers() | st.text(max_size=3) | st.sampled_from(VALUES),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    ),
    st.sampled_from(NAMES.split()),
    st.sampled_from(VALUES[:4]),
)
def test_linked_data_of_any_shape_gives_whole_bookings_or_none(value, name, kind):
    node = flight() | {"@type": kind}
    data = [node | {name: value}, node | {"reservationFor": node["reservationFor"] | {name: value}}]
    assert all(each.patch.title and each.patch.timing for each in linked_data.bookings(data, CONTEXT))
    assert len(linked_data.payment_due(data) or "2027-02-01") == 10


def test_offset_of_an_unknown_place_is_shown_with_its_usual_sign():
    show = {"@type": "EventReservation", "reservationFor": {"name": "Play", "startDate": "2027-02-01T19:00-08:00"}}
    assert "19:00–20:00 UTC-08:00 (" in linked_data.bookings([show], CONTEXT)[0].describe(BERLIN)


def journey(start, end, kind="Flight", stop="Airport"):
    trip = {"departureTime": "2027-02-01T09:00", "arrivalTime": "2027-02-01T15:20"}
    return {"@type": f"{kind}Reservation", "reservationFor": trip | {f"departure{stop}": start, f"arrival{stop}": end}}


@pytest.mark.parametrize(
    ("node", "zones"),
    [
        (journey({"name": "Lisbon (LIS)"}, "Denver Intl. Airport"), [("Europe/Lisbon", "America/Denver")]),
        (journey("Los Angeles International Airport", "Nowhere Field"), [("America/Los_Angeles", None)]),
        (journey("Nowhere Field", {"iataCode": "BER"}), []),
        (journey({"address": {"addressCountry": "US"}}, {"iataCode": "BER"}), []),
        (journey("London St Pancras", "Paris Nord", "Train", "Station"), [("Europe/London", "Europe/Paris")]),
        (journey("Boston South", "New York Penn", "Train", "Station"), [("America/New_York", None)]),
        (journey("Victoria Station", "Brighton", "Train", "Station"), []),
        (ticket("2027-02-01T19:00", addressLocality="Smallville"), []),
        (
            {"@type": "FoodEstablishmentReservation", "startTime": "2027-02-01T20:00"}
            | {"reservationFor": {"name": "Umi", "address": "2-1 Ginza, 104-0061 Tokyo"}},
            [("Asia/Tokyo", None)],
        ),
    ],
)
def test_time_without_an_offset_is_the_places_own_or_is_not_read(node, zones):
    timings = [each.patch.timing for each in linked_data.bookings([node], CONTEXT)]
    assert [(each.zone, each.end_zone) for each in timings] == zones


async def test_every_leg_of_one_reservation_is_on_the_card_or_is_counted(desk):
    legs = flight(), flight("2027-01-20T18:00", "2027-01-21T08:00", ("JFK", "BER")), journey("Nowhere Field", "Else")
    [card] = await cards(desk, booking(flight() | {"reservationFor": [each["reservationFor"] for each in legs]}))
    assert "BER → JFK" in card.text and "JFK → BER" in card.text
    assert "1 more booking in this mail is not on this card" in card.text
    shows = [ticket(f"2027-03-{day:02}T19:00") for day in range(1, 10)]
    [card] = await cards(desk, booking(ticket("2027-03-01T19:30", "Talk"), *shows, sender="box@hall.example"))
    assert "2 more bookings in this mail" in card.text and "Clashes with Talk on this card" in card.text


async def test_stay_is_free_until_its_button_says_otherwise_and_still_follows_its_mail(desk):
    stay = {"@type": "LodgingReservation", "reservationNumber": "H1", "reservationFor": {"name": "Sol"}}
    stay |= {"checkinDate": "2027-02-11", "checkoutDate": "2027-02-13"}
    [card] = await cards(desk, booking(stay))
    assert "Marked free" in card.text
    await desk.tap(card, "Mark busy")
    await desk.tap(desk.last, "Add")
    assert desk.google.live()[0]["transparency"] == "opaque"
    [card] = await cards(desk, booking(stay | OFF))
    assert "Delete event\nStay at Sol" in card.text

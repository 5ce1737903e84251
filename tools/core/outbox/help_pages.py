"""The pages that our own sentences send the owner to. They may be clicked in any message, letter for letter."""

from enum import StrEnum


class HelpPage(StrEnum):
    GOOGLE_CLIENTS = "https://console.cloud.google.com/auth/clients"
    GOOGLE_PUBLISHING = "https://console.cloud.google.com/auth/audience"
    GOOGLE_CONNECTED_APPS = "https://myaccount.google.com/connections"
    CALENDAR_API = "https://console.cloud.google.com/apis/library/calendar-json.googleapis.com"
    GMAIL_API = "https://console.cloud.google.com/apis/library/gmail.googleapis.com"
    PEOPLE_API = "https://console.cloud.google.com/apis/library/people.googleapis.com"

"""One adapter for each provider of calendars."""

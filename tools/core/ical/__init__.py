"""The one iCalendar parser, for calendars and for mail: lines, components, times and zones."""

"""The local copy of the calendars, and reading them as one."""

"""The tools that set and change reminders."""

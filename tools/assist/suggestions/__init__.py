"""Events and reminders from mail."""

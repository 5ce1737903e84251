"""Events and reminders that are suggested from mail."""

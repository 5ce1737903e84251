"""A person as the contacts, the mail and the calendar know them together."""

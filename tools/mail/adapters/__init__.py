"""One adapter for each kind of mailbox."""

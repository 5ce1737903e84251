"""The owner's mailbox."""

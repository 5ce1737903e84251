"""Writing to the mailbox: sending, drafts and unsubscribing."""

"""Any mailbox, through IMAP and SMTP."""

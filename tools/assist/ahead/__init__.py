"""The brief, follow-ups and digests."""

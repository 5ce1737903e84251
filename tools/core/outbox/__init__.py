"""Everything that is said to the owner."""

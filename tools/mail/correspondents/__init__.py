"""What the mail says of a person: whether the owner writes to them, and how much and how soon."""

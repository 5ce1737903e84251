"""The contacts that the owner has saved, as a local copy that is only ever read."""

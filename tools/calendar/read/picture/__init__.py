"""The picture that comes with /week."""

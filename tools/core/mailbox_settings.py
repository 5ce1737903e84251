"""How the settings of IMAP mailboxes are named, for whoever reads them or tells the owner to change one."""


def setting_name(number: int, field: str) -> str:
    """The name of a setting of the mailbox with that number, such as its "password"."""
    if number != 1:
        return f"MAIL_{number}_{field.upper()}"
    if field.lower().endswith("_url"):
        return field.upper()
    return f"MAIL_{field.upper()}"

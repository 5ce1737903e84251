"""Who someone is. Mail and the calendar both ask here."""

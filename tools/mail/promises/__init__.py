"""Who promised what to whom, until it is delivered."""

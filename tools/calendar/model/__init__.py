"""Events, series and free time as pure rules."""

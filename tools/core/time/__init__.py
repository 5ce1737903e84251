"""Clocks, times, zones and repeat rules."""

"""Knapsacks as rings of CHOOSE widgets, with solutions mapped both ways."""

"""Exact arithmetic: rationals, sums of logarithms, linear systems and linear programmes."""

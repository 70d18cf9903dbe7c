"""Exact answers to the four questions, derived from kernels and reward laws alone."""

"""Families of MDPs, the four questions about them, their answers and their file format."""

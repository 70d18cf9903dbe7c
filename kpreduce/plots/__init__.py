"""Pictures. They need the `plot` extra."""

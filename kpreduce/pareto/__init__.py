"""The one integer engine, for multiple-choice knapsacks."""

"""One reader for each layout of knapsack file, and the rows and numbers that they share."""

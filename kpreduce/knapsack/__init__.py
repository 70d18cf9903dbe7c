"""0-1 knapsacks: the model, file readers, generators and the direct solver."""

"""The regret lower bound K(M) over continuous model spaces."""

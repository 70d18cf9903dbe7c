"""Finite Markov decision processes under the average-reward criterion, in exact arithmetic."""

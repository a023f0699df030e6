"""Scores, comparisons, intervals and diagnoses of tuned models."""

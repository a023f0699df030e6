"""From an experiment's models and variants to tuned fits."""

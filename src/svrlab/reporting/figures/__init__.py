"""The figures of a run. Each appears when the results hold its data."""

"""Cross-validated search: paths, scheduling, checkpoints, grids and selection."""

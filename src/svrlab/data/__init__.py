"""From a source to typed columns and the rows of each fold."""

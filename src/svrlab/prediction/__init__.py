"""A trained model applied to raw rows, and the file that stores it."""

"""Estimators, their preprocessing, and the catalogue that names them."""

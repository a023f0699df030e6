"""Figures, tables and reports, drawn from results alone."""

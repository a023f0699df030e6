"""The SVR dual problem, solved exactly. NumPy, SciPy and Numba only."""

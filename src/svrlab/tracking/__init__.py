"""Keeps MLflow in step with the run folders. No other package imports MLflow."""

import os

# Set before MLflow is imported, these keep it from calling outside addresses.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

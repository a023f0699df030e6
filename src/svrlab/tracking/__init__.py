"""Keeps MLflow in step with the run folders. No other package imports MLflow."""

import os

# MLflow reads these when it is imported. The first two keep it from calling outside addresses;
# by default, the third makes it retry an unreachable server for four minutes.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")

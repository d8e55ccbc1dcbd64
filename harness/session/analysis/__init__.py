"""What a notebook's cells can use, in the contained session and in Jupyter: plots, predictions, forecasts."""

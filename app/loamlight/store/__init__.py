"""The database and the folder of model files. It knows nothing of what they mean."""

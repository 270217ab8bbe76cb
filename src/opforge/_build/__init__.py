"""Settings, the pipeline from sources to files, and the only code that writes."""

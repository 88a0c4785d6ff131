"""Where scores, their covariance and null draws come from. `source.py` says what each source offers."""

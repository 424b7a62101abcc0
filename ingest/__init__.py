"""Files to items and human ratings."""

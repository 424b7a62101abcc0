"""Whether a hosted model has drifted between waves: what is asked twice, tested and drawn."""

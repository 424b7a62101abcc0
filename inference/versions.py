"""The versions that are part of stored ids. Raise one when a change would alter a stored number.

They stand apart from the code that they describe, so that planning need not import a model's.
"""

MEASURE_VERSION = 1
"""Part of the identity of every judgment of a local model."""

READING_VERSION = 1
"""Part of the identity of every reading of a plain text by a local model."""

STEERING_VERSION = 1
"""Part of the identity of states, directions and pushes."""

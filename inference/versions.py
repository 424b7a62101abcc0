"""The versions of how a local model is run. A study keeps the one that it began with.

2: in 16 bits, only the products are rounded; and an explanation ends at its answer line.
"""

NEWEST = 2

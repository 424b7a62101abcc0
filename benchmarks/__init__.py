"""Speed and memory, as ratios within one run."""

import os

os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # as `genlake run` does, and for the peers too

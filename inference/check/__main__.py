"""`genlake check` for a host that has a checkout, torch and transformers, and nothing else.

python -m inference.check qwen2.5-7b
"""

import argparse
import sys

from transformers.utils import logging

from inference.check.random_models import SHAPES
from inference.check.report import check_model
from inference.errors import ModelError

parser = argparse.ArgumentParser(prog="python -m inference.check")
parser.add_argument(
    "model", help=f"on the Hub, a folder, or for random weights: {', '.join(SHAPES)}"
)
parser.add_argument("--device", default="auto")
parser.add_argument("--dtype", default="auto", choices=["auto", "float32", "bfloat16", "float16"])
parser.add_argument("--quantize", choices=["int8", "int4"])
given = parser.parse_args()
logging.disable_progress_bar()
try:
    sys.exit(not check_model(given.model, given.device, given.dtype, given.quantize, sys.stdout))
except ModelError as error:
    parser.exit(2, f"Error: {given.model}: {error}\n")

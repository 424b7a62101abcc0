"""Check one model on this machine's device, and print what was found."""

import tempfile
from pathlib import Path
from typing import TextIO

import torch
from torch import Tensor

from inference.check.measures import Measure, measures_of
from inference.check.prompts import QUESTIONS, sentences
from inference.check.random_models import SHAPES, is_random, save_random
from inference.check.speed import describe_speed
from inference.errors import ModelError
from inference.local import checkpoints, devices
from inference.local.checkpoints import Checkpoint
from inference.local.costs import weightless_model
from inference.local.loading import load_model, load_weights
from inference.local.model import LocalModel, mix_if_narrow
from inference.local.placement import choose_gpus

_LARGEST_ERROR = 5
"""The most that any one case may be off, in bounds of the mean."""


def check_model(name: str, device: str, dtype: str, quantize: str | None, out: TextIO) -> bool:
    """Compare a model's fast paths with a plain one in float32, and say whether all agree.

    `name` is a model on the Hub, a folder, or a name for random weights. `device` and `dtype` may
    be "auto". Raises ModelError if the model cannot be run.
    """
    device = devices.choose_device(device)
    if device == "cpu" and (problem := devices.cuda_problem()):
        print(f"This runs on the CPU, because {problem}", file=out)
    devices.return_large_blocks()
    with tempfile.TemporaryDirectory(prefix="genlake-check-") as folder:
        if is_random(name):
            checkpoint = save_random(
                name, [*QUESTIONS.values(), *sentences(16)], Path(folder), device
            )
        elif "/" not in name and not Path(name).is_dir():
            raise ModelError(
                "name a folder, a model on the Hub as owner/model, or one of these sizes for "
                f"random weights: {', '.join(SHAPES)}"
            )
        else:
            checkpoint = checkpoints.find(name, None, Path(), Path(folder))
        with devices.minding_memory():
            return _check(name, checkpoint, device, dtype, quantize, out)


def _check(
    name: str, checkpoint: Checkpoint, device: str, dtype: str, quantize: str | None, out: TextIO
) -> bool:
    text = checkpoint.text_format()
    dtype, measures = (
        devices.choose_dtype(dtype, device, text),
        measures_of(is_masked=text.is_masked),
    )
    # A quantised checkpoint's kernels take no float32, so only its paths can be compared.
    exact_dtype = dtype if text.is_quantised else "float32"
    exact = _plainly(checkpoint, device, exact_dtype, quantize, measures)
    local = load_model(checkpoint, device, dtype, quantize)
    where = f"{device} ({', '.join(devices.accelerator_names())})" if device != "cpu" else device
    path, reason = local.path
    weights = " with random weights" * is_random(name) + f" in {quantize}" * bool(quantize)
    print(f"{name}{weights}, on {where} in {dtype}, takes the {path} path", end="", file=out)
    print(f", because {reason}" if reason else "", file=out)
    print(f"\nErrors against plain forward passes in {exact_dtype}:", file=out, flush=True)
    found = [measure.compute(local) for measure in measures]
    verdicts = [_report(*each, out) for each in zip(measures, found, exact, strict=True)]
    is_right = all(verdicts)
    if not text.is_masked:
        print(f"\n{describe_speed(local)}", file=out, flush=True)
    del local
    if is_right:
        print("\nAll are within their bounds", file=out)
    else:
        finer = {"bfloat16": '. Try dtype = "float16"', "float16": '. Try dtype = "float32"'}
        print(f"\nSome are TOO FAR from the reference{finer.get(dtype, '')}", file=out)
    if quantize:
        out.flush()
        _report_quantising(checkpoint, device, measures[0], found[0], out)
    return is_right


def _plainly(
    checkpoint: Checkpoint, device: str, dtype: str, quantize: str | None, measures: list[Measure]
) -> list[Tensor]:
    """Compute the measures with no fast path, and free the model's memory again."""
    devices.free_memory()
    text = checkpoint.text_format()
    model = load_weights(checkpoint, text, device, dtype, quantize).eval()
    mix_if_narrow(model, text)
    reference = LocalModel(model, text, "it is the reference")
    found = [each.compute(reference) for each in measures]
    del model, reference
    devices.free_memory()
    return found


def _errors(found: Tensor, exact: Tensor) -> tuple[float, float]:
    """Return the mean and the largest error of the cases. A missing number makes both NaN."""
    errors = (found - exact).abs().sum(-1)
    return float(errors.mean()), float(errors.max())


def _report(measure: Measure, found: Tensor, exact: Tensor, out: TextIO) -> bool:
    """Print a measure's errors, and say whether they are within its bound."""
    mean, largest = _errors(found, exact)
    is_right = mean <= measure.bound and largest <= _LARGEST_ERROR * measure.bound
    verdict, bound = "ok" if is_right else "TOO FAR", f"{measure.bound:.2g} {measure.unit}"
    line = f"  {measure.name:<21}mean {mean:<9.2g}largest {largest:<9.2g}{verdict:<9}bound {bound}"
    print(line, file=out)
    return is_right


def _report_quantising(
    checkpoint: Checkpoint, device: str, measure: Measure, found: Tensor, out: TextIO
) -> None:
    """Print how far quantising moves a measure. That is no error, since it is another rater."""
    devices.free_memory()
    if device.startswith("cuda"):
        empty = weightless_model(checkpoint.text_format())
        if choose_gpus(empty, torch.float16, None) == "auto":
            print("\nUnquantised it fits on no single GPU, so the two are not compared", file=out)
            return
    try:
        with devices.minding_memory():
            [whole] = _plainly(checkpoint, device, "float32", None, [measure])
    except ModelError as error:
        print(f"\nIt cannot be compared with the unquantised model: {error}", file=out)
        return
    mean, largest = _errors(found, whole)
    moved = f"by {mean:.2g} {measure.unit} on average, and by {largest:.2g} at most"
    print(f"\nQuantising moves its {measure.name} {moved}", file=out)

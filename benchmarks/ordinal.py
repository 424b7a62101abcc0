"""Ordinal fits with random effects against R's `ordinal::clmm`: their numbers, and their time.

OMP_NUM_THREADS=1 python -m benchmarks.ordinal

It needs Rscript, with the packages ordinal and jsonlite. Both times are CPU times of this run.
genlake's is that of the whole formula, with its checks and tables, and R's is that of `clmm` alone.
"""

import json
import shutil
import subprocess
import sys
import time
from typing import Any

import numpy as np
import pandas as pd

from analysis.formulas.results import fit_formulas
from analysis.formulas.syntax import Formula, parse
from benchmarks.designs import CONTEXTS, observed
from benchmarks.formulas import experiment

MOST_TIME_RATIO, MOST_ERROR = 3, 0.01
_CLMM = """
trials <- read.csv(file("stdin"))
trials$context <- factor(trials$context, c("none", "exception"))
for (name in intersect(c("item", "participant", "domain"), names(trials)))
  trials[[name]] <- factor(trials[[name]])
trials$y <- ordered(trials$y)
invisible(loadNamespace("ordinal"))
took <- system.time(fit <- ordinal::clmm(as.formula(commandArgs(TRUE)[1]), data = trials))
table <- coef(summary(fit))
variances <- unlist(lapply(ordinal::VarCorr(fit), diag), use.names = FALSE)
cat(jsonlite::toJSON(digits = NA, list(seconds = sum(took[1:2]),
  estimate = unname(table[, 1]), se = unname(table[, 2]), variances = variances)))
"""


def cases() -> dict[str, tuple[str, pd.DataFrame]]:
    """Simulate ratings on five points, and return each case's formula and trials."""
    random = np.random.default_rng(0)

    def pairs(items: int) -> pd.DataFrame:
        item, context = np.divmod(np.arange(2 * items), 2)
        y = 0.5 * context + random.normal(size=items)[item] + random.normal(size=len(item))
        return pd.DataFrame({"item": item, "context": np.take(CONTEXTS, context), "y": y})

    square, fixed = experiment(random, 24, 32, 24), "y ~ context * domain"
    crossed = f"{fixed} + (1 | participant) + (1 | item)"
    found = {
        "two rows an item": ("y ~ context + (1 | item)", pairs(24)),
        "two rows an item, large": ("y ~ context + (1 | item)", pairs(500)),
        "crossed intercepts": (crossed, square),
        "no predictor": ("y ~ 1 + (1 | participant) + (1 | item)", square),
        "correlated slopes": (f"{fixed} + (context | participant) + (context | item)", square),
        "nested intercepts": (f"{crossed} + (1 | item:context) + (1 | participant:domain)", square),
    }
    return {
        name: (formula, trials.assign(y=(trials["y"] + 2.5).round().clip(1, 5)))
        for name, (formula, trials) in found.items()
    }


def compare(formula: str, trials: pd.DataFrame) -> dict[str, Any]:
    """Fit both ways, and return the times and the largest differences.

    An estimate's difference is in standard errors, and the others are relative.
    """
    command = ["Rscript", "-e", _CLMM, formula]
    theirs = json.loads(subprocess.check_output(command, input=trials.to_csv(), text=True))
    study = observed(trials, {"context": CONTEXTS}, y=(1, 5))
    started = time.process_time()
    found = fit_formulas([Formula("ranks", parse(formula), "ordinal")], study)
    seconds = time.process_time() - started
    terms, random = found["regression_terms"], found["variance_components"]
    variances = np.sort(random.loc[random["other_term"] == "", "estimate"])
    return {
        "rows": len(trials),
        "seconds": seconds,
        "clmm": theirs["seconds"][0],
        "ratio": seconds / theirs["seconds"][0],
        "estimates": ((terms["estimate"] - theirs["estimate"]) / theirs["se"]).abs().max(),
        "errors": (terms["std_error"] / theirs["se"] - 1).abs().max(),
        "variances": np.abs(variances / np.sort(theirs["variances"]) - 1).max(),
    }


def main() -> None:
    """Print the comparison, and fail if a fit is too slow or differs."""
    if not shutil.which("Rscript"):
        sys.exit("It needs Rscript, with the packages ordinal and jsonlite")
    table = pd.DataFrame({name: compare(*case) for name, case in cases().items()}).T
    print(table.to_string(float_format="{:.4g}".format))
    is_equal = (table[["estimates", "errors", "variances"]] <= MOST_ERROR).all(axis=None)
    if not is_equal or table["ratio"].max() > MOST_TIME_RATIO:
        sys.exit(f"It should be within {MOST_ERROR:.0%}, in {MOST_TIME_RATIO} times clmm's time")


if __name__ == "__main__":
    main()

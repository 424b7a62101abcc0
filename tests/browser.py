"""A real browser, which can reach no host but those that a test has set up."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium(*but):
    names = ["chromium", "chromium-browser", "google-chrome"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium or Chrome")
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND" + "".join(f", EXCLUDE {h}" for h in but)]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=offline) as browser,
    ):
        yield browser

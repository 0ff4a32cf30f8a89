"""The README's picture of the coverage map."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.errors import InputError

if TYPE_CHECKING:
    from playwright.sync_api import Page


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def browser_page(width: int, height: int) -> Iterator["Page"]:
    if not (chromium := find_chromium()) or not find_spec("playwright"):
        raise InputError("Chromium has to be on the PATH, and Playwright installed by `make optional`")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser.new_page(viewport={"width": width, "height": height})


def take_picture(site: Path, picture: Path) -> None:
    if not (coverage := site / "explore" / "coverage.html").exists():
        raise InputError(f"{coverage} does not exist; run `make html` first")
    with browser_page(1200, 820) as page:
        page.goto(coverage.resolve().as_uri())
        page.screenshot(path=picture)

"""`make picture`: the README's picture of the coverage map."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from onnx_conformance.errors import InputError
from tools.project import run_command


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def browser_page(width: int, height: int, **options: Any) -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    if not (chromium := find_chromium()):
        raise InputError("Chromium is not on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser.new_page(viewport={"width": width, "height": height}, **options)


def main(site: str, picture: str) -> None:
    with browser_page(1200, 640) as page:
        page.goto(Path(site, "explore", "coverage.html").resolve().as_uri())
        page.screenshot(path=picture)


if __name__ == "__main__":
    sys.exit(run_command(main))

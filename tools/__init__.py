"""Tools for editors of the standard. They use the package; the package never uses them."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

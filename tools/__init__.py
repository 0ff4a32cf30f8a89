"""Tools for editors of the standard. They use the package; the package never uses them."""

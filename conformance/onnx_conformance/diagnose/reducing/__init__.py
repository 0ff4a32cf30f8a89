"""From a model that goes wrong to a small one that goes wrong in the same way, and its bug report."""

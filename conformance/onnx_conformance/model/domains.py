"""The names of operator domains. This module does without `onnx`."""

DEFAULT_DOMAIN = "ai.onnx"
ML_DOMAIN = "ai.onnx.ml"


def domain_name(stored: str) -> str:
    """A model may leave the default domain's name empty."""
    return stored or DEFAULT_DOMAIN


def stored_domain(name: str) -> str:
    """The spelling that `onnx` expects in an import or a node."""
    return "" if name == DEFAULT_DOMAIN else name


def is_standard(domain: str) -> bool:
    return f"{domain}.".startswith(f"{DEFAULT_DOMAIN}.")

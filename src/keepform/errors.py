"""The errors that users can act on. The command line prints their message and exits with status 2."""

from importlib.util import find_spec


class InputError(ValueError):
    """A file, flag or request that cannot be used. The message names it and the remedy."""


def require_extra(extra: str, *modules: str, needed_by: str = "This") -> None:
    """Stops with the install command when an optional extra is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"{needed_by} needs {', '.join(missing)}, from keepform's '{extra}' extra. "
            f'In a clone of keepform, run: pip install ".[{extra}]"'
        )

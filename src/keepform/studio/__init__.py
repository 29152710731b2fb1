"""A local page for every edit. It hands recipes to `operations` and `subject`, as the command line does."""

from keepform.studio.server import running, serve

__all__ = ["running", "serve"]

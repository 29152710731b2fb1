"""HTML pages in one file: pictures inside, no scripts, no requests, and every value escaped."""

import base64
import io
from typing import Any

from jinja2 import DictLoader, Environment, StrictUndefined
from PIL import Image, ImageOps

SHELL = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{{ title }}</title>
<style>
:root { color-scheme: light dark; --line: #8885; --muted: light-dark(#5c6370, #a3a9b3); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1200px; margin: 0 auto; padding: 24px; }
h1 { font-size: 24px; margin: 0 0 12px; }
h2 { font-size: 18px; margin: 32px 0 10px; }
h1, h2, p, li, figure { overflow-wrap: anywhere; }
table { border-collapse: collapse; display: block; max-width: 100%; overflow-x: auto; }
th, td { border-bottom: 1px solid var(--line); padding: 5px 20px 5px 0; text-align: left; vertical-align: top; }
.number { font-variant-numeric: tabular-nums; text-align: right; }
.muted { color: var(--muted); }
.good { color: light-dark(#17692f, #6fd08c); }
.bad { color: light-dark(#b3261e, #ff938a); }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(260px, 1fr)); gap: 16px; }
.cards figure { border: 1px solid var(--line); border-radius: 8px; margin: 0; padding: 10px; }
figcaption { font-size: 13px; margin-top: 6px; }
img { display: block; max-width: 100%; }
.pair { display: flex; align-items: flex-start; gap: 6px; }
.pair img { flex: 0 1 auto; min-width: 0; }
summary { cursor: pointer; }
</style>
</head>
<body>
<h1>{{ title }}</h1>
{% include "body" %}
</body>
</html>
"""


def render_page(title: str, body: str, **values: Any) -> str:
    """A whole page around `body`, a Jinja template. Users' text belongs in `values`, never in `body`.

    `<img src="{{ image | picture }}">` embeds a PIL image, and `picture(side)` sets its longest side.
    """
    loader = DictLoader({"shell": SHELL, "body": body})
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["picture"] = picture_url
    page = pages.get_template("shell").render(title=title, **values)
    return page.encode(errors="replace").decode()  # a file's name need not be valid Unicode


def picture_url(image: Image.Image, side: int = 320, quality: int = 85) -> str:
    """A JPEG data URL of at most `side` px, without the source's metadata."""
    small = ImageOps.contain(image, (side, side), Image.Resampling.LANCZOS) if max(image.size) > side else image
    buffer = io.BytesIO()
    small.convert("RGB").save(buffer, "JPEG", quality=quality, comment=b"")
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()

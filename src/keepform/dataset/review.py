"""The page on which to look through rejected and kept pairs."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keepform.dataset.damage import DamagedPicture, read_whole
from keepform.dataset.outcomes import REASONS
from keepform.files.pages import picture_url, render_page

PAGE_ROWS = 48
SIDE = 320

BODY = """
<style>
.cards { grid-template-columns: repeat(auto-fill, minmax(min(460px, 100%), 1fr)); }
.pair > div { flex: 1 1 0; min-width: 0; font-size: 13px; overflow-wrap: anywhere; }
.pair img, .absent { width: 100%; aspect-ratio: 1; object-fit: contain; background: #8881; }
.absent { display: grid; place-items: center; }
.file { font-size: 11px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
a { color: inherit; }
</style>
<table>
<tr><th>Verdict</th><th class="number">Pairs</th><th class="number">Share</th></tr>
{% for group in groups %}
<tr><td><a href="#{{ group.key }}">{{ group.title }}</a></td><td class="number">{{ "{:,}".format(group.count) }}</td>
<td class="number">{{ "{:.1%}".format(group.count / total) }}</td></tr>
{% endfor %}
</table>
<p class="muted">The source is on the left and the target on the right, each above the lines read in it and their
confidence.</p>
{% for group in groups %}
<h2 id="{{ group.key }}" class="{{ 'good' if group.key == 'kept' else 'bad' }}">{{ group.title }}</h2>
{% if group.rows | length < group.count %}
<p class="muted">{{ group.rows | length }} of {{ "{:,}".format(group.count) }}, drawn at random.
<code>--page-rows</code> shows more.</p>
{% endif %}
<div class="cards">
{% for row in group.rows %}
<figure>
<div class="pair">
{% for role in ("source", "target") %}
<div>
{% set url = thumbnail(row[role]) %}
{% if url %}<img src="{{ url }}" alt="{{ role }}" loading="lazy">
{% else %}<div class="absent muted">{{ "damaged" if row[role] else "not made" }}</div>{% endif %}
<div class="muted file">{{ (row[role] or "").rpartition("/")[2] or "&nbsp;" | safe }}</div>
{% for line in row[role ~ "_text"] %}
<div>{{ line.text }} <span class="muted">{{ "%.2f" | format(line.confidence) }}</span></div>
{% endfor %}
</div>
{% endfor %}
</div>
<figcaption>{% if row.detail %}<div class="bad">{{ row.detail }}</div>{% endif %}
<div class="muted">{{ row.prompt }}</div></figcaption>
</figure>
{% endfor %}
</div>
{% endfor %}
"""


class Sample:
    """At most `size` rows for each verdict, drawn evenly from a stream of any length (reservoir sampling)."""

    def __init__(self, size: int) -> None:
        self._size, self._random = size, random.Random(0)
        self._seen: Counter[str | None] = Counter()
        self._held: defaultdict[str | None, list[tuple[int, dict[str, Any]]]] = defaultdict(list)

    def offer(self, row: dict[str, Any]) -> None:
        self._seen[row["reason"]] += 1
        held, seen = self._held[row["reason"]], self._seen[row["reason"]]
        if len(held) < self._size:
            held.append((seen, row))
        elif (slot := self._random.randrange(seen)) < self._size:
            held[slot] = (seen, row)

    def rows(self, reason: str | None) -> list[dict[str, Any]]:
        return [row for _, row in sorted(self._held[reason])]


def review_page(pairs: Path, counts: Mapping[str | None, int], sample: Sample) -> str:
    def thumbnail(name: str | None) -> str | None:
        try:
            return name and picture_url(read_whole(pairs.parent / name), SIDE)
        except DamagedPicture:
            return None

    titles: list[tuple[str | None, str]] = [*REASONS.items(), (None, "Kept")]
    groups = [
        {"key": reason or "kept", "title": title, "count": counts[reason], "rows": sample.rows(reason)}
        for reason, title in titles
        if counts.get(reason)
    ]
    total = sum(counts.values())
    title = f"{pairs.name}: {counts.get(None, 0):,} of {total:,} pairs kept"
    return render_page(title, BODY, groups=groups, total=total, thumbnail=thumbnail)

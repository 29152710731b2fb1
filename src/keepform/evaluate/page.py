"""A report as one HTML file with its pictures."""

from keepform.errors import require_extra
from keepform.evaluate.measures import MEASURES, written
from keepform.evaluate.rows import Row, means

BODY = """
{% macro figures(scores) %}
{% for key, value in scores.items() %}
<span style="white-space: nowrap"><span class="muted">{{ measures[key].label }}</span> {{ written(key, value) }}</span>
{{ "" if loop.last else "·" }}
{% endfor %}
{% endmacro %}
{% macro card(row, label="") %}
<figure>
<img src="{{ row.picture() | picture(side) }}" alt="{{ row.name }}">
<figcaption>
{{ label }} <strong>{{ row.name }}</strong>
<div>{{ figures(row.scores) }}</div>
{% for title, text in row.remarks.items() %}
{% if title.endswith("reasons") %}
<details><summary>{{ title | replace("_", " ") }}</summary>{{ text }}</details>
{% else %}
<div><span class="{{ 'bad' if title.endswith('failure') else 'muted' }}">{{ title | replace("_", " ") }}:</span>
{{ text }}</div>
{% endif %}
{% endfor %}
</figcaption>
</figure>
{% endmacro %}
<table>
{% for cells in summary %}
{% set tag = "th" if loop.first else "td" %}
<tr>{% for cell in cells %}<{{ tag }}{% if loop.index == 2 %} class="number"{% endif %}>{{ cell }}</{{ tag }}>
{% endfor %}</tr>
{% endfor %}
</table>
<p class="muted">{% for name, value in settings.items() %}{{ name }}: {{ value }}<br>{% endfor %}</p>
{% for note in notes %}<p><strong>Note:</strong> {{ note }}</p>{% endfor %}
{% for name, rows in groups.items() %}
<h2>{{ name or "Pictures" }}</h2>
{% if name %}<p>{{ figures(group_means[name]) }}</p>{% endif %}
<div class="cards">
{% for row in references if row.group == name %}{{ card(row, "Reference:") }}{% endfor %}
{% for row in rows %}{{ card(row) }}{% endfor %}
</div>
{% endfor %}
"""
MANY = 200  # past this many pictures they are smaller, which keeps a full benchmark's page light enough to open


def require_pages() -> None:
    require_extra("evaluate", "jinja2", needed_by="An HTML report")


def report_page(
    evaluation: str,
    summary: list[list[str]],
    settings: dict[str, str],
    notes: list[str],
    rows: list[Row],
    references: list[Row],
) -> str:
    """`summary` is the main table, headings first. Rows that have a picture follow it, by group."""
    require_pages()
    from keepform.files.pages import render_page

    groups: dict[str, list[Row]] = {}
    for row in rows:
        if row.picture:
            groups.setdefault(row.group, []).append(row)
    group_means = {
        name: means(group, dict.fromkeys(key for row in group for key in row.scores)) for name, group in groups.items()
    }
    return render_page(
        f"keepform evaluate {evaluation}",
        BODY,
        summary=summary,
        settings=settings,
        notes=notes,
        references=references,
        groups=groups,
        group_means=group_means,
        measures=MEASURES,
        written=written,
        side=512 if len(rows) <= MANY else 256,
    )

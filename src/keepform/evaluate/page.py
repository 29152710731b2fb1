"""The Jinja template of a report's HTML page."""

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
{% for cells in report.summary() %}
{% set tag = "th" if loop.first else "td" %}
<tr>{% for cell in cells %}<{{ tag }}{% if loop.index == 2 %} class="number"{% endif %}>{{ cell }}</{{ tag }}>
{% endfor %}</tr>
{% endfor %}
</table>
<p class="muted">{% for name, value in report.settings.items() %}{{ name }}: {{ value }}<br>{% endfor %}</p>
{% for note in report.notes %}<p><strong>Note:</strong> {{ note }}</p>{% endfor %}
{% for name, rows in groups.items() %}
<h2>{{ name or "Pictures" }}</h2>
{% if name %}<p>{{ figures(means(rows)) }}</p>{% endif %}
<div class="cards">
{% for row in report.references if row.group == name %}{{ card(row, "Reference:") }}{% endfor %}
{% for row in rows %}{{ card(row) }}{% endfor %}
</div>
{% endfor %}
"""

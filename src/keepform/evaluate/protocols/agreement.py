"""StructDiff's Table II: does a metric prefer the pictures that people prefer?"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from keepform.errors import InputError
from keepform.evaluate.measures import MEASURES
from keepform.evaluate.metrics.kappa import agreement_rate, cohens_kappa
from keepform.evaluate.preferences import TIE, A, B, ScoreSheet, Vote, comparable_scores, read_votes
from keepform.evaluate.report import Report
from keepform.evaluate.rows import Row, Scores
from keepform.files.paths import PathLike


def agreement(
    preferences: PathLike,
    scores: PathLike | Report | Iterable[PathLike] | Mapping[str, Report],
    *,
    metrics: Sequence[str] = (),
    lower_is_better: Sequence[str] = (),
    tie_within: float = 0.0,
) -> Report:
    """Compares each metric with a CSV of votes (columns a, b, preferred). A pair's votes are settled by majority.

    `scores` are reports' JSON files, CSV files with a `picture` column, or reports under the names of their methods.
    There is a row for each metric, with pairs, agreement and kappa. With one metric these are also the report's keys.
    """
    if not tie_within >= 0:
        raise InputError(f"--tie-within {tie_within} is out of range. Give a difference in score, 0 or more.")
    votes, sheet = read_votes(Path(preferences)), _sheet(scores)
    chosen, lower = [name.lower() for name in metrics], [name.lower() for name in lower_is_better]
    if not sheet.metrics:
        raise InputError("The scores hold no metric. Give a report's JSON, or a CSV with a column for each metric.")
    if unknown := [name for name in (*chosen, *lower) if name not in sheet.metrics]:
        raise InputError(f"The scores have no metric {unknown[0]}. Choose from {', '.join(sheet.metrics)}.")
    lower += [key for key in sheet.metrics if key in MEASURES and MEASURES[key].better == "lower" and key not in lower]
    pairs = []
    for vote, choice in _majorities(votes):
        where = f"{preferences}, line {vote.line}"
        pairs.append((choice, sheet.find(vote.a, where), sheet.find(vote.b, where)))

    rows, notes = [], []
    for metric in chosen or sheet.metrics:
        people, machine = [], []
        for choice, first, second in pairs:
            if (a := first.get(metric)) is not None and (b := second.get(metric)) is not None:
                lead = b - a if metric in lower else a - b
                people.append(choice)
                machine.append(TIE if abs(lead) <= tie_within else A if lead > 0 else B)
        rate, kappa = (agreement_rate(people, machine), cohens_kappa(people, machine)) if people else (None, None)
        rows.append(Row(metric, {"pairs": len(people), "agreement": rate, "kappa": kappa}))
        if len(people) < len(pairs):
            notes.append(f"{metric}: {len(pairs) - len(people)} of {len(pairs)} pairs lack a score, and are left out.")
        if people and kappa is None:
            notes.append(f"{metric}: kappa is undefined, because both sides gave one and the same answer throughout.")

    totals: Scores = {"votes": len(votes), "pairs": len(pairs), **(rows[0].scores if len(rows) == 1 else {})}
    settings = {
        "Votes": f"{len(votes)} on {len(pairs)} pairs",
        "Lower is better": ", ".join(row.name for row in rows if row.name in lower) or "none",
        "Ties": f"scores within {tie_within:g}",
    }
    return Report("agreement", totals, rows, settings, notes)


def _sheet(scores: PathLike | Report | Iterable[PathLike] | Mapping[str, Report]) -> ScoreSheet:
    sheet = ScoreSheet()
    if isinstance(scores, Report):
        scores = {scores.evaluation: scores}
    if isinstance(scores, Mapping):
        for label, report in scores.items():
            for row in report.rows:
                sheet.add(label, row.name, comparable_scores(row.scores), label)
    else:
        for path in [scores] if isinstance(scores, str | os.PathLike) else scores:
            sheet.add_file(Path(path))
    return sheet


def _majorities(votes: list[Vote]) -> list[tuple[Vote, int]]:
    """Each pair's first vote, which fixes its sides, and its commonest choice. No single commonest is a tie."""
    ballots: dict[frozenset[str], list[Vote]] = defaultdict(list)
    for vote in votes:
        ballots[frozenset((vote.a, vote.b))].append(vote)
    settled = []
    for cast in ballots.values():
        counts = Counter(vote.choice if vote.a == cast[0].a else -vote.choice for vote in cast)
        leaders = [choice for choice, count in counts.items() if count == max(counts.values())]
        settled.append((cast[0], leaders[0] if len(leaders) == 1 else TIE))
    return settled

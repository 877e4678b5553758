"""Prints each target's medians, and the first target's ratios to the others."""

from __future__ import annotations

import json
import math
import statistics
from pathlib import Path

from harness import Target


def cell(value: float | None) -> str:
    if value is None:
        return "-"
    if math.isinf(value):
        return "fail"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def median(target: Target, metric: str) -> float | None:
    return statistics.median(target.samples[metric]) if metric in target.samples else None


def ratio(ours: list[float], theirs: list[float]) -> str:
    """The ratio of the medians, and then the least and the greatest ratio of one round."""
    if len(ours) != len(theirs) or not ours or not all(0 < value < math.inf for value in [*ours, *theirs]):
        return "-"
    rounds = [own / other for own, other in zip(ours, theirs, strict=True)]
    return f"{statistics.median(ours) / statistics.median(theirs):.3g} ({min(rounds):.3g} to {max(rounds):.3g})"


def print_table(rows: list[list[str]]) -> None:
    widths = [max(len(text) for text in column) + 2 for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        print(label.ljust(widths[0]) + "".join(map(str.rjust, cells, widths[1:])))
    print()


def print_report(targets: list[Target], output: Path | None) -> None:
    metrics = list(dict.fromkeys(metric for target in targets for metric in target.samples))
    medians = [[metric, *(cell(median(target, metric)) for target in targets)] for metric in metrics]
    errors = ["errors", *(str(target.errors) for target in targets)]
    print_table([["median", *(target.name for target in targets)], *medians, errors])

    first, *others = targets
    rows = [[f"{first.name} over", *(other.name for other in others)]]
    for metric in metrics:
        own = first.samples.get(metric, [])
        rows.append([metric, *(ratio(own, other.samples.get(metric, [])) for other in others)])
    if others:
        print_table(rows)
    for target in targets:
        for group, note in target.notes.items():
            print(f"{target.name}, {group}: {note}")
    if output:
        output.write_text(json.dumps({target.name: rounds_of(target) for target in targets}, indent=1) + "\n")


def rounds_of(target: Target) -> dict[str, object]:
    rounds = {
        metric: [None if math.isinf(value) else round(value, 4) for value in values]
        for metric, values in target.samples.items()
    }
    return {"rounds": rounds, "errors": target.errors, "notes": target.notes}

#!/usr/bin/python3
"""Plots the output of `oxblast bench --json` on square products, or of one sweep.

Products get a line for each library, whose figures come from the first report that has it. A sweep
gets the spread of its ratios in each group, for each peer. It needs Debian's python3-matplotlib.
"""

import argparse
import json
from pathlib import Path
from random import Random
from statistics import geometric_mean

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# A call with a lower ratio counts as slow, as in the sweep's summary.
SLOW = 0.8
# Ratios beyond this, or its inverse, are drawn at the edge, so that the others keep their room.
EXTREME = 16

# TFLOP/s by size.
Curve = dict[int, float]


def curves_in(report: dict) -> dict[str, Curve]:
    curves: dict[str, Curve] = {}
    for row in report["workloads"]:
        size = int(row["workload"].split(":")[1])
        for result in row["results"]:
            if "rate" in result:
                curves.setdefault(result["library"], {})[size] = result["rate"] / 1e3
    return curves


def draw(reports: list[dict]) -> Figure:
    curves: dict[str, Curve] = {}
    for report in reports:
        for library, curve in curves_in(report).items():
            curves.setdefault(library, curve)
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for library, curve in curves.items():
        axes.plot(*zip(*sorted(curve.items())), marker=".", label=library)
    routine = reports[0]["workloads"][0]["workload"].split(":")[0].upper()
    axes.set(title=f"{routine} on {reports[0]['device']}", xlabel="m = n = k", ylabel="TFLOP/s")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def draw_spread(axes: Axes, report: dict, peer: str, groups: list[str]) -> None:
    """A row for each group, with a dot for each call and a bar at their geometric mean."""
    ratios: dict[str, list[float]] = {group: [] for group in groups}
    for row in report["workloads"]:
        timed = (result for result in row["results"] if "ratio" in result)
        ratios[row["group"]] += [result["ratio"] for result in timed if result["library"] == peer]
    # Dots that would hide each other are scattered across their row.
    scatter = Random(0)
    for level, values in enumerate(ratios.values()):
        if not values:
            continue
        heights = [level + scatter.uniform(-0.25, 0.25) for _ in values]
        shown = [min(max(value, 1 / EXTREME), EXTREME) for value in values]
        colours = ["C3" if value < SLOW else "C0" for value in values]
        axes.scatter(shown, heights, s=16, c=colours, alpha=0.55, linewidths=0)
        mean = geometric_mean(values)
        axes.vlines(min(max(mean, 1 / EXTREME), EXTREME), level - 0.4, level + 0.4, color="black")
        axes.text(1.01, level, f"{mean:.2f}", va="center", transform=axes.get_yaxis_transform())
    axes.text(1.01, 1.01, "mean", transform=axes.transAxes)
    axes.axvline(1, color="grey", linewidth=1, zorder=0)
    axes.set_xlabel(f"oxblast's speed over {peer}'s (red: under {SLOW})")
    axes.set_xscale("log", base=2)
    ends = {1 / EXTREME: f"≤ 1/{EXTREME}", EXTREME: f"≥ {EXTREME}"}
    axes.xaxis.set_major_formatter(lambda ratio, _: ends.get(ratio, f"{ratio:g}"))
    axes.set_yticks(range(len(groups)), groups)
    axes.set_ylim(len(groups) - 0.4, -0.6)
    axes.grid(axis="x", alpha=0.3)


def draw_sweep(report: dict) -> Figure:
    peers = list(report["mean_ratios"])
    if not peers:
        raise ValueError("no peer was timed")
    groups = list(dict.fromkeys(row["group"] for row in report["workloads"]))
    figure = Figure(figsize=(3 + 5 * len(peers), 1.2 + 0.3 * len(groups)), layout="constrained")
    for axes, peer in zip(figure.subplots(1, len(peers), sharey=True, squeeze=False)[0], peers):
        draw_spread(axes, report, peer, groups)
    figure.suptitle(f"{len(report['workloads'])} random calls on {report['device']}")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="files of JSON")
    parser.add_argument("--output", required=True, type=Path, help="an .svg or .png file")
    arguments = parser.parse_args()
    try:
        reports = [json.loads(path.read_text()) for path in arguments.reports]
        figure = draw_sweep(reports[0]) if "group" in reports[0]["workloads"][0] else draw(reports)
    except (OSError, ValueError, LookupError, TypeError) as error:
        parser.error(f"these are no reports on a sweep or on sizes such as sgemm:1024: {error!r}")
    # Text stays text, and the same figures give the same file.
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "oxblast"})
    try:
        figure.savefig(arguments.output, metadata={"Date": None, "Creator": None})
    except (OSError, ValueError, TypeError) as error:
        parser.error(f"cannot write {arguments.output}: {error}")


if __name__ == "__main__":
    main()

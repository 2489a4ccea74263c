"""Draws line charts side by side: `plot.py OUTPUT`, with a JSON list of {title, x, y, lines} on standard input."""

import json
import sys
from itertools import cycle

from matplotlib.figure import Figure

# Told apart without colour vision, and where two lines coincide.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#666666")
DASHES = ("-", "--", "-", "-.", "-", "--", ":")


def main() -> None:
    panels = json.load(sys.stdin)
    figure = Figure(figsize=(max(8, 4.2 * len(panels)), 4.4), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for (label, (xs, ys)), colour, dashes in zip(panel["lines"].items(), cycle(COLOURS), cycle(DASHES)):
            axes.plot(xs, ys, dashes, color=colour, label=label, linewidth=1.8)
        axes.set(title=panel["title"], xlabel=panel["x"], ylabel=panel["y"], xlim=(0, None), ylim=(0, None))
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=min(len(labels), 4), frameon=False)
    figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    main()

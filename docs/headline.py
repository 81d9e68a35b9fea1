"""Draw the README's picture from the figures in benchmarks.md: python docs/headline.py"""

from pathlib import Path
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure

HERE = Path(__file__).parent
GREEN, LIGHT, AMBER, GREY, RULE = "#1b6b50", "#5fb596", "#d08f2f", "#8a94a6", "#e3e5df"
# By the title of a column: the name in the picture, and the marker's shape, colour and filling.
SYSTEMS = {
    "TF-IDF": ("TF-IDF", "s", GREY, GREY),
    "model2vec": ("model2vec", "s", AMBER, "none"),
    "MiniLM": ("MiniLM", "s", AMBER, AMBER),
    "gemel": ("gemel", "o", GREEN, "none"),
    "`--teacher`": ("gemel --teacher", "o", LIGHT, LIGHT),
    "`--published`": ("gemel --published", "o", GREEN, GREEN),
}

Table = dict[str, dict[str, float]]  # by row, and by system


def read_tables() -> tuple[Table, Table]:
    """Return the page's first two tables. A cell of two regimes gives their mean."""
    blocks = (HERE / "benchmarks.md").read_text("utf-8").split("\n\n")
    tables = []
    for block in [block for block in blocks if block.startswith("|")][:2]:
        header, _, *rows = (
            [cell.strip(" *") for cell in line.split("|")[1:-1]] for line in block.splitlines()
        )
        cells = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
        tables.append(
            {name: {system: _parse(row[system]) for system in SYSTEMS} for name, row in cells.items()}
        )
    return tables[0], tables[1]


def _parse(cell: str) -> float:
    return fmean(map(float, cell.replace(",", "").split("/")))


def _mark(axes: Axes, system: str, x: object, y: object, size: float) -> None:
    label, marker, colour, filling = SYSTEMS[system]
    axes.plot(x, y, marker, color=colour, markerfacecolor=filling, markeredgewidth=1.4, ms=size, label=label)


def draw(path: Path) -> None:
    scores, timed = read_tables()
    tasks = sorted(
        (name for name in scores if not name.startswith("Mean")), key=lambda name: scores[name]["gemel"]
    )
    figure = Figure(figsize=(9.5, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    for place, system in enumerate(SYSTEMS):
        heights = [row + (0.14 if place < 3 else -0.14) for row in range(len(tasks))]
        _mark(left, system, [scores[task][system] for task in tasks], heights, 6)
        point = timed["Texts a second"][system], scores["Mean"][system]
        _mark(right, system, *point, 9)
        label = f"{SYSTEMS[system][0]}\n{point[1]:.1f}"
        right.annotate(label, point, (0, 8), textcoords="offset points", ha="center", fontsize=9)
    for row in range(0, len(tasks), 2):
        left.axhspan(row - 0.5, row + 0.5, color=RULE, alpha=0.4, linewidth=0)
    left.set_ylim(-0.5, len(tasks) - 0.5)
    left.set_yticks(range(len(tasks)), tasks)
    left.set_title("Macro-F1 from few labels", loc="left", weight="bold")
    left.legend(loc="lower right", fontsize=9, edgecolor=RULE, reverse=True)
    right.set(xscale="log", xlabel="Short texts a second, on one thread")
    right.set_title("Its mean, against speed", loc="left", weight="bold")
    right.xaxis.set_major_formatter("{x:,.0f}")
    right.margins(0.25, 0.15)
    for axes in (left, right):
        axes.grid(color=RULE, axis="x" if axes is left else "both")
        axes.tick_params(length=0, which="both")
        axes.spines[:].set_visible(False)
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    draw(HERE / "headline.png")

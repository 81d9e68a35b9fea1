"""Draw the README's picture from the figures in benchmarks.md: python docs/headline.py"""

from pathlib import Path

from matplotlib.figure import Figure

HERE = Path(__file__).parent
SYSTEMS = {
    "gemel": ("gemel, trained for at most 30 s", "#1b6b50"),
    "TF-IDF": ("TF-IDF", "#b9bec4"),
    "MiniLM": ("MiniLM, a published model", "#e0a458"),
}
BAR = 0.27


def published() -> tuple[list[str], dict[str, list[float]]]:
    """The tasks, and each system's accuracies from 8 labels a class."""
    lines = (HERE / "benchmarks.md").read_text("utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]
    first = {name: next(row[1:] for row in rows if row[0] == name) for name in SYSTEMS}
    return rows[0][1:], {name: [float(cell.split()[0]) for cell in cells] for name, cells in first.items()}


def draw(path: Path) -> None:
    tasks, accuracies = published()
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    for place, (name, (label, colour)) in enumerate(SYSTEMS.items(), -1):
        places = [task + place * BAR for task in range(len(tasks))]
        bars = axes.bar(places, accuracies[name], BAR * 0.92, color=colour, label=label)
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=9)
    axes.set_xticks(range(len(tasks)), tasks)
    axes.set(yticks=[], ylim=(0, 108))
    axes.margins(x=0.01)
    axes.tick_params(length=0)
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.set_title("Accuracy in per cent, from 8 labels a class", loc="left", weight="bold")
    axes.legend(loc="upper left", ncols=len(SYSTEMS), frameon=False, borderaxespad=0)
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    draw(HERE / "headline.png")

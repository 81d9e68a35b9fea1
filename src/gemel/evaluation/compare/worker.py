"""The process in which one run trains, so that its peak memory is its own and no run warms up another.

It runs this file as a script, which spares it the libraries of the scoring and never imports the user's own
script. It leaves its models in the job's folder, and prints each `Progress` as a line of JSON.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from gemel.data import Dataset, DataSource
from gemel.data.batches import BATCH_ROWS
from gemel.errors import GemelError
from gemel.model import Model
from gemel.progress import Listener, Progress
from gemel.recipes import Recipe
from gemel.storage.disk import hash_file
from gemel.text.corpus import NO_TEXT
from gemel.training.config import RunConfig
from gemel.training.prepare import joined_labels
from gemel.training.pretrain import train_model

JOB, RESULT = "job.json", "result.json"
MARK = "gemel-progress "  # a library may write to standard output too


class Job(BaseModel):
    corpus: Path
    recipe: Recipe
    seed: int
    budget: float | None = None
    steps: int | None = None
    threads: int
    device: str
    curves: bool


def write_corpus(source: DataSource, corpus: Path) -> str:
    """Keep the documents where every run can read them, even from a pipe. Return their digest."""
    with corpus.open("wb") as file:
        file.writelines(f"{json.dumps(line)}\n".encode() for batch in source for line in _list_texts(batch))
        if not file.tell():
            raise GemelError(NO_TEXT)
    return hash_file(corpus)


def _list_texts(batch: Dataset) -> Iterator[tuple[str, str | None, str | None]]:
    """Yield each text with its set and label. A set with no name is called by its place."""
    names, labels = batch.names or [None] * len(batch), joined_labels(batch) or [None] * len(batch)
    for row, (name, label) in enumerate(zip(names, labels, strict=True)):
        owner = name or (batch.location(row) if batch.is_sets else None)
        yield from ((text, owner, label) for text in batch.members(row))


def read_corpus(corpus: Path) -> DataSource:
    """Return a source for one pass over what `write_corpus` wrote."""

    def batches() -> Iterator[Dataset]:
        with corpus.open("rb") as file:
            while lines := list(islice(file, BATCH_ROWS)):
                texts, names, labels = zip(*map(json.loads, lines), strict=True)
                yield replace(Dataset.from_items(texts), is_sets=any(names), names=names, labels={"": labels})

    return DataSource("text", batches())


def train(job: Job, folder: Path, listener: Listener) -> tuple[list[Path], int]:
    """Save the job's models in `folder`. Return their paths, the finished one last, and the peak in bytes."""
    paths: list[Path] = []

    def save(model: Model) -> None:
        paths.append(folder / f"model-{len(paths)}")
        model.save(paths[-1])

    settings = job.model_dump(include={"seed", "budget", "steps", "threads", "device"})
    config = RunConfig(**settings, listener=listener, snapshots=save if job.curves else None)
    model = train_model(read_corpus(job.corpus), job.recipe, config)
    if not model.history.finished:
        raise GemelError("It was stopped before its end; repeat the command.")
    peak = _measure_peak_bytes()
    save(model)
    return paths, peak


def train_in_subprocess(job: Job, folder: Path, listener: Listener) -> tuple[list[Path], int]:
    """Call `train` in a new process."""
    (folder / JOB).write_text(job.model_dump_json(exclude_none=True), "utf-8")
    # The worker finds the packages that this process found, and whatever it leaves goes with the folder.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(folder)}
    command = [sys.executable, "-P", "-W", "ignore", __file__, str(folder)]
    last = ""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
    ) as process:
        try:
            for raw in process.stdout or ():
                other, mark, progress = raw.decode(errors="replace").partition(MARK)
                last = other.strip() or last
                if mark:
                    listener(Progress(**json.loads(progress)))
        except BaseException:
            process.kill()
            raise
    if not (folder / RESULT).exists():
        raise GemelError(
            f"Its process ended early ({last or f'status {process.returncode}'}); check that there is "
            "enough memory, and try the recipe with gemel pretrain."
        )
    result = json.loads((folder / RESULT).read_bytes())
    if "error" in result:
        raise GemelError(result["error"])
    return [folder / name for name in result["models"]], result["peak"]


def _main(folder: Path) -> None:
    def tell(progress: Progress) -> None:
        print(MARK + json.dumps(asdict(progress)), flush=True)

    try:
        paths, peak = train(Job.model_validate_json((folder / JOB).read_bytes()), folder, tell)
        result = json.dumps({"models": [path.name for path in paths], "peak": peak})
    except GemelError as error:
        result = json.dumps({"error": str(error)})
    (folder / RESULT).write_text(result)


def _measure_peak_bytes() -> int:
    """Return the most resident memory that this process has had."""
    if sys.platform == "linux":  # getrusage would count the memory that the parent had when it forked
        status = Path("/proc/self/status").read_bytes()
        return 1024 * int(status.partition(b"VmHWM:")[2].split()[0])
    elif sys.platform == "win32":  # noqa: RET505 (mypy follows a platform only through branches)
        import ctypes

        # PROCESS_MEMORY_COUNTERS: two 32-bit numbers, then eight sizes, the first of which is the peak.
        counters, this_process = (ctypes.c_uint64 * 9)(), ctypes.c_void_p(-1)
        ctypes.windll.psapi.GetProcessMemoryInfo(this_process, counters, ctypes.sizeof(counters))
        return int(counters[1])
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))

"""One run: trained in a process of its own, then scored here, where scoring costs it no time or memory."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from gemel.errors import GemelError
from gemel.evaluation.comparing import worker
from gemel.evaluation.comparing.ledger import Point, Run
from gemel.evaluation.comparing.tasks import Task
from gemel.model import Model, as_model
from gemel.progress import Listener, Progress
from gemel.training.initial import download_start


def run(job: worker.Job, tasks: Mapping[str, Task], listener: Listener) -> Run:
    def point(model: Model, seconds: float) -> Point:
        scores = {name: task.score(model, job.seed, job.threads) for name, task in tasks.items()}
        return Point(seconds=seconds, scores=scores)

    with tempfile.TemporaryDirectory(dir=job.corpus.parent, ignore_cleanup_errors=True) as scratch:
        peak_bytes = _train(job, Path(scratch), listener)
        listener(Progress("Scoring."))
        points = []
        for model in map(as_model, sorted(Path(scratch).glob(f"{worker.MODEL}-*"))):
            points.append(point(model, model.history.seconds))
        layered = model.table is not None and not job.recipe.stages[-1].gives_table
        return Run(
            recipe=job.recipe,
            history=model.history,
            points=(point(_before_training(model, job), 0), *points),
            untrained_layers=point(model.untrained(keep_table=True), 0).scores if layered else None,
            kept=model.parameters,
            peak_bytes=peak_bytes,
        )


def _before_training(model: Model, job: worker.Job) -> Model:
    """A published model counts as it was downloaded."""
    return download_start(job.recipe, job.seed) or model.untrained()


def _train(job: worker.Job, folder: Path, listener: Listener) -> int:
    """Leave the job's models in `folder`, the finished one last, and give the peak memory in bytes."""
    (folder / worker.JOB).write_text(job.model_dump_json(exclude_none=True), "utf-8")
    # The worker finds the packages that this process found, and whatever it leaves goes with the folder.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(folder)}
    command = [sys.executable, "-P", "-W", "ignore", worker.__file__, str(folder)]
    last = ""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
    ) as process:
        try:
            for raw in process.stdout or ():
                other, mark, progress = raw.decode(errors="replace").partition(worker.MARK)
                last = other.strip() or last
                if mark:
                    listener(Progress(**json.loads(progress)))
        except BaseException:
            process.kill()
            raise
    if (folder / worker.REFUSAL).exists():
        raise GemelError((folder / worker.REFUSAL).read_text("utf-8"))
    if not (folder / worker.PEAK).exists():
        raise GemelError(
            f"Its process ended early ({last or f'status {process.returncode}'}); check that there is "
            "enough memory, and try the recipe with gemel pretrain."
        )
    return int((folder / worker.PEAK).read_text())

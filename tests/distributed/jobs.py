"""What each of two ranks does for test_together.py, all in one job because starting one is slow."""

import io
import os
import pickle
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import torch

import gemel
from gemel import distributed
from gemel.cli import main
from gemel.distributed import ALONE, Ranks
from gemel.neural.losses import PairLoss
from gemel.neural.parallel import average_gradients
from gemel.recipes.targets import Sentences
from gemel.reuse import windows
from gemel.reuse.alignment import blocking
from gemel.table import encoder
from gemel.table.stage import TableStage

TABLE = {"options": {"width": 24}, "steps": 40}
LAYERS = {"recipe": "layers.toml", "steps": 24}
COMMANDS = {
    "vectors.npy": "encode model pile.txt",
    "images.npy": "encode images scans",
    "found": "reuse source.txt target.txt --steps 4 --threads 1",
    "paired": "reuse source.txt target.txt --model model --pipeline dissertation",
}


def train(data="pile.txt", **settings):
    return gemel.pretrain(data, threads=1, distributed=True, **settings)


def stopped_by_one_rank(out, settings):
    def stop(progress):
        if progress.step == 10:
            signal.raise_signal(signal.SIGTERM)

    try:
        train(out=out, progress=stop, **settings)
    except SystemExit as end:
        return end.code, train(out=out, resume=True, **settings)
    return None


def gradient(ranks):
    """Of one batch of eight pairs, which the ranks divide."""
    torch.manual_seed(0)
    layer, pairs, groups = torch.nn.Linear(5, 3), torch.randn(2, 8, 5), torch.tensor([0, 1, 2, 3, 4, 1, 6, 6])
    loss = PairLoss(Sentences(), "cosine", None)
    loss.ranks, own = ranks, torch.arange(8).chunk(ranks.size)[ranks.rank]
    loss(*layer(pairs[:, own]), groups[own]).backward()
    average_gradients(list(layer.parameters()), ranks)
    return layer.weight.grad.numpy()


def command(line):
    with redirect_stdout(out := io.StringIO()), redirect_stderr(err := io.StringIO()):
        try:
            main(line.split())
        except SystemExit as end:
            return end.code, out.getvalue(), err.getvalue()


def commands(prefix):
    encoder.BATCH_TEXTS, blocking.BLOCKS_AT_ONCE, windows.ENCODE_WINDOWS = 70, 30, 200  # several each
    return {out: command(f"{line} -o {prefix}{out}") for out, line in COMMANDS.items()}


def lose_a_rank():
    """Rank 1 dies once in training. Return the command's outcome once torchrun has started both again."""
    is_restart, is_second = os.environ["TORCHELASTIC_RESTART_COUNT"] != "0", os.environ["RANK"] == "1"

    def step(self, number, progress, usual=TableStage.step):
        if is_second:
            with Path("steps").open("a") as steps:
                print(number, file=steps)
            if number == 12 and not is_restart:
                os._exit(9)
        return usual(self, number, progress)

    if not is_second:
        os.environ["TORCHELASTIC_RESTART_COUNT"] = "0"  # the counts of two machines differ
    if not is_restart:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # on another machine torchrun would not end it at once
    with patch.object(TableStage, "step", step):
        outcome = command("pretrain pile.txt -o restarted --steps 40 --option width=24 --threads 1")
    if not is_restart:
        Path("lost.pickle").write_bytes(pickle.dumps(outcome))
        os._exit(outcome[0])
    return outcome


def start_the_scripts_own_group(ranks):
    """In place of gemel's. Like one of NCCL, it refuses what lies in main memory."""
    torch.distributed.destroy_process_group()
    distributed._groups.cache_clear()
    store = torch.distributed.FileStore("store", ranks.size)
    torch.distributed.init_process_group("cuda:gloo", store=store, rank=ranks.rank, world_size=ranks.size)


if __name__ == "__main__":
    restarted, ranks = lose_a_rank(), Ranks.connect()
    os.environ["TORCHELASTIC_RESTART_COUNT"] = "0"  # else every run below would resume
    start_the_scripts_own_group(ranks)
    found = {
        "restarted": restarted,
        "table": train(out="model", **TABLE),
        "layers": train(**LAYERS),
        "images": train("scans", out="images", steps=4, options={"batch": 32}),
        "budget": train(budget=0.3, options={"width": 24, "passes": 10**6}),
        "table stopped": stopped_by_one_rank("stopped-table", TABLE),
        "layers stopped": stopped_by_one_rank("stopped-layers", LAYERS),
        "gradients": (gradient(ranks), gradient(ALONE)),
        "commands": commands("together-"),
        "taken": command("pretrain pile.txt -o model"),
        "other data": command(f"encode model {('pile.txt', 'target.txt')[ranks.rank]} -o mixed.npy"),
        "no ranks": command("similar model word"),
    }
    Path(f"{ranks.rank}.pickle").write_bytes(pickle.dumps(found))
    if ranks.is_first:
        Ranks.from_environment = lambda: ALONE
        sys.exit(any(status for status, *_ in commands("alone-").values()))

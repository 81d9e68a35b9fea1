"""The argument parser of every benchmark."""

import argparse
import warnings
from pathlib import Path

import gemel


class Parser(argparse.ArgumentParser):
    """Has --data and --cache, and also --budget and --threads where they are given a default."""

    def __init__(self, description, *, budget=None, threads=None, data=True):
        super().__init__(description=description, formatter_class=argparse.RawTextHelpFormatter)
        if data:
            self.add_argument("--data", type=Path, required=True, help="laid out as in benchmarks/README.md")
            self.add_argument("--cache", type=Path, default=Path(".benchmark-cache"), help="keeps results")
        if budget is not None:
            self.add_argument("--budget", type=float, default=budget, help="seconds of pretraining a model")
        if threads is not None:
            self.add_argument("--threads", type=int, default=threads)

    def parse(self):
        """Return the arguments, and hold every library to --threads.

        With --budget they also have `runs`: the cache's folder for that budget and those threads.
        """
        args = self.parse_args()
        warnings.simplefilter("ignore", gemel.GemelWarning)
        if "threads" in args:
            import torch
            from threadpoolctl import threadpool_limits

            torch.set_num_threads(args.threads)
            threadpool_limits(args.threads)
        if "budget" in args:
            args.runs = args.cache / f"{args.budget:g}-seconds-{getattr(args, 'threads', 1)}-threads"
        return args

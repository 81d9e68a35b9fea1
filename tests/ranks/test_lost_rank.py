import gemel

DYING = """import os, gemel.cli
from gemel.table.stage import TableStage

def step(self, number, progress, usual=TableStage.step):
    if os.environ["RANK"] == "1":
        print(os.environ["TORCHELASTIC_RESTART_COUNT"], number, flush=True, file=open("steps", "a"))
        if number == 12 and os.environ["TORCHELASTIC_RESTART_COUNT"] == "0":
            os._exit(9)
    return usual(self, number, progress)

TableStage.step = step
gemel.cli.main()
"""


def test_a_lost_rank_ends_the_run_and_the_restart_resumes_it(torchrun, pile, pile_file, tmp_path):
    (tmp_path / "dying.py").write_text(DYING)
    arguments = ("pretrain", pile_file, "-o", "model", "--steps", 40, "--option", "width=24")
    with torchrun("--max-restarts=1", "dying.py", *arguments, cwd=tmp_path) as job:
        out, errors = job.communicate()
    assert job.returncode == 0 and "Error: Another rank has ended" in errors, errors
    assert out.count("Saved a model") == 1
    assert next(line for line in (tmp_path / "steps").read_text().splitlines() if line[0] == "1") == "1 12"
    model = gemel.load(tmp_path / "model")
    assert model.history.finished and pile.purity(model) > 0.95

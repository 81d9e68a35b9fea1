import runpy
from pathlib import Path


def test_pairing_drops_the_colour_and_reconstruct_keeps_it():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "stripes.py"))
    paired, both = (
        example["measure"](example["train"](targets, example["SIDE"], example["STEPS"]), example["SIDE"])
        for targets in example["TARGETS"].values()
    )
    assert paired["variance, way"] > 0.9
    assert both["variance, colour"] > 10 * paired["variance, colour"]
    assert both["colour read through noise"] > 0.9 > 0.6 > paired["colour read through noise"]

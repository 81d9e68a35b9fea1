import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import gemel

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")


def test_the_server_answers_from_many_threads(tmp_path):
    texts = ["invoice paid", "invoice sent and paid", "server down", "the server is down again"]
    texts = [f"{text} {day}" for day in ("today", "now", "at last", "this week") for text in texts]
    gemel.Classifier(gemel.pretrain(texts, steps=0)).fit(texts, [1, 1, 2, 2] * 4).save(tmp_path)
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "serve.py"))
    client = TestClient(example["create_app"](tmp_path))

    def ask(texts):
        return client.post("/predict", json={"texts": texts})

    with ThreadPoolExecutor(8) as pool:
        answers = [reply.json() for reply in pool.map(ask, [["server is down", "", "invoice"]] * 8)]
    assert [answer["prediction"] for answer in answers[0]] == [2, None, 1]
    assert answers == [answers[0]] * 8
    assert ask(["完全不同的语言"]).json()[0]["confidence"] < 0.1
    assert ask([]).status_code == 422

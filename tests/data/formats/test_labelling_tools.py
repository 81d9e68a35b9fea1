"""The exports of Label Studio, Prodigy and doccano give the clean table."""

import csv
import io
import json
import zipfile

import pytest

from gemel.data import read_table
from gemel.errors import GemelError

CLEAN = [("my invoice is wrong", "billing"), ("the app crashes", "tech"), ("hello", None)]
TAGS = [["billing", "urgent"], ["tech"], None]


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows, separator=","):
    columns = sorted({key for row in rows for key in row})
    writer = csv.DictWriter(file := io.StringIO(), columns, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in rows:
        writer.writerow({key: json.dumps(c) if isinstance(c, dict | list) else c for key, c in row.items()})
    return file.getvalue()


def labels(path, reading):
    return [record.cells["label"] for record in read_table(path, reading())]


def annotation(*choices, name="queue", kind="choices", **keys):
    result = {"from_name": name, "to_name": "text", "type": kind, "value": {kind: list(choices)}}
    return {"result": [result] if choices else [], "was_cancelled": False, **keys}


def tasks(*annotations, key="annotations"):
    return [
        {"id": at, key: own, "predictions": [annotation("guess")], "data": {"text": text}}
        for at, ((text, _), own) in enumerate(zip(CLEAN, annotations, strict=True))
    ]


def flat(*answers):
    return [
        {
            "text": CLEAN[task][0],
            "id": task,
            "queue": cell,
            "annotator": at,
            "annotation_id": at,
            "lead_time": at,
        }
        for at, (task, cell) in enumerate(answers)
    ]


def answer(task, answer="accept", by="ann", **keys):
    hashes = {"_input_hash": task, "_task_hash": -task, "_annotator_id": by}
    return {"text": CLEAN[task][0], **hashes, **keys, "answer": answer}


BILLING, TECH = annotation("billing"), annotation("tech")
OPTIONS = [{"id": name, "text": name.title()} for name in ("billing", "tech", "urgent")]
NUMBERED = [{"id": 0, "text": "billing"}, {"id": 1, "text": "tech"}]
VOTES = flat((0, "billing"), (1, "billing"), (1, "tech"), (1, "tech"), (2, "tech"), (2, "billing"))
EXPORTS = {
    "studio.json": json.dumps(tasks([BILLING], [TECH], [])),
    "studio-old.json": json.dumps(tasks([BILLING], [TECH], [], key="completions"), indent=2),
    "studio-cancelled.json": json.dumps(
        tasks([BILLING, TECH | {"was_cancelled": True}], [TECH], [BILLING | {"was_cancelled": True}])
    ),
    "studio-reviewed.json": json.dumps(
        tasks(
            [BILLING, TECH | {"last_action": "rejected"}], [TECH], [TECH | {"reviews": [{"accepted": False}]}]
        )
    ),
    "studio-votes.json": json.dumps(
        tasks([TECH, TECH, BILLING | {"ground_truth": True}], [BILLING, TECH, TECH], [BILLING, TECH])
    ),
    "studio-taxonomy.json": json.dumps(
        tasks(
            [annotation(["billing"], kind="taxonomy")],
            [annotation(["tech"], kind="taxonomy")],
            [annotation()],
        )
    ),
    "studio-min.json": json.dumps(VOTES),
    "studio.csv": as_csv(VOTES),
    "studio.tsv": as_csv(flat((0, "billing"), (1, [{"taxonomy": [["tech"]]}]), (2, "")), "\t"),
    "prodigy-binary.jsonl": as_lines(
        [
            *(answer(0, "reject", label="tech"), answer(0, label="billing")),
            *(
                answer(1, label="tech"),
                answer(1, "ignore", label="billing"),
                answer(2, "reject", label="tech"),
            ),
        ]
    ),
    "prodigy-choice.jsonl": as_lines(
        [
            *(answer(0, options=OPTIONS, accept=[name]) for name in ("tech", "billing")),  # a correction
            *(answer(1, by=by, options=OPTIONS, accept=["tech"]) for by in ("ann", "bob")),
            answer(1, by="cy", options=OPTIONS, accept=["billing"]),
            answer(2, "ignore", options=OPTIONS, accept=["tech"]),
        ]
    ),
    "prodigy-numbered.jsonl": as_lines(
        answer(task, options=NUMBERED, accept=chosen) for task, chosen in enumerate([[0], [1], []])
    ),
    "doccano.jsonl": as_lines(
        {"id": at, "text": text, "label": [label] if label else [], "Comments": []}
        for at, (text, label) in enumerate(CLEAN)
    ),
    "doccano-old.json": json.dumps(
        [
            {"id": at, "data": text, "label": [label] if label else []}
            for at, (text, label) in enumerate(CLEAN)
        ]
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_the_clean_table(write, load, name):
    assert load(write(name, EXPORTS[name])) == CLEAN


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(tasks([annotation("billing", "urgent")], [TECH, TECH, BILLING], []))),
        ("min.json", json.dumps(flat((0, {"choices": TAGS[0]}), (1, "tech"), (2, None)))),
        ("a.csv", as_csv(flat((0, {"choices": TAGS[0]}), (1, "tech"), (2, "")))),
        (
            "a.jsonl",
            as_lines(
                answer(at, options=OPTIONS, accept=own or [], answer="accept" if own else "reject")
                for at, own in enumerate(TAGS)
            ),
        ),
        (
            "b.jsonl",
            as_lines(
                [
                    *(answer(at, label=tag) for at in (0, 1) for tag in TAGS[at]),
                    answer(2, "ignore", label="tech"),
                ]
            ),
        ),
    ],
    ids=["studio", "studio-min", "studio-csv", "prodigy-choice", "prodigy-binary"],
)
def test_tags_come_as_lists(write, reading, name, content):
    assert labels(write(name, content), reading) == TAGS


def test_a_submitted_task_without_tags_has_none(write, reading):
    content = json.dumps(tasks([annotation("a", "b")], [annotation()], [annotation("a"), annotation("b")]))
    assert labels(write("a.json", content), reading) == [["a", "b"], [], None]


def test_what_was_left_out_and_merged_is_said(write, load, notices):
    load(write("a.jsonl", EXPORTS["prodigy-choice.jsonl"]))
    assert "Prodigy: rejected, ignored and cancelled annotations (1)" in notices[0]
    assert "several annotators gave (1)" in notices[1]


@pytest.mark.parametrize("name", ["studio.json", "studio.csv"])
def test_a_question_may_be_named(write, load, name):
    assert load(write(name, EXPORTS[name]), label="queue") == CLEAN


def test_of_two_questions_one_is_chosen(write, load):
    def both(queue, mood):
        return [{"result": annotation(queue)["result"] + annotation(mood, name="mood")["result"]}]

    path = write("a.json", json.dumps(tasks(both("billing", "sad"), both("tech", "calm"), [])))
    with pytest.raises(GemelError, match=r"'queue', 'mood'.*--label"):
        load(path)
    assert load(path, text="data.text", label="queue") == CLEAN


def test_label_studios_storage_has_a_file_an_annotation(write, load, tmp_path):
    for at, own in enumerate([BILLING, TECH, TECH | {"was_cancelled": True}]):
        write(str(at), json.dumps({"id": at, **own, "task": {"id": at, "data": {"text": CLEAN[at][0]}}}))
    assert load(tmp_path) == CLEAN


def test_prodigys_question_about_one_label_has_two_classes(write, load):
    rows = (answer(at, own, label="billing") for at, own in enumerate(["accept", "reject", "ignore"]))
    path = write("a.jsonl", as_lines(rows))
    assert [label for _, label in load(path)] == ["billing", "not billing", None]
    assert [label for _, label in load(path, label="answer")] == ["accept", "reject", None]


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_doccanos_file_for_each_annotator(tmp_path, load, ending):
    given = {"ann": ["billing", "tech", "tech"], "bob": ["", "tech", "billing"], "cy": ["", "billing", ""]}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, own in given.items():
            cells = own if ending == "csv" else [label.split() for label in own]
            rows = [{"id": at, "text": CLEAN[at][0], "label": cell} for at, cell in enumerate(cells)]
            archive.writestr(f"{name}.{ending}", as_csv(rows) if ending == "csv" else as_lines(rows))
    assert load(tmp_path / "a.zip") == CLEAN


def test_nested_keys_are_named_with_dots(write, load):
    rows = [{"data": {"body": text}, "marks": [{"kind": label}]} for text, label in CLEAN]
    path = write("a.jsonl", as_lines(rows))
    assert load(path, text="data.body", label="marks.0.kind") == CLEAN
    with pytest.raises(GemelError, match=r"give --text one of 'data\.body'"):
        load(path, text="data", label="marks.0.kind")

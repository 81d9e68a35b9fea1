import pytest

from gemel import GemelError
from gemel.data.descriptions import read_descriptions

CLASSES = {"billing": "invoices, and refunds", "lost card": ""}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("classes.txt", "billing: invoices, and refunds\n\nlost card\n"),
        ("classes.txt", "billing\tinvoices, and refunds\r\nlost card\t\r\n"),
        ("classes.md", "# Classes\n\n- billing: invoices,\n  and refunds\n- lost card\n"),
        ("classes.txt", "  billing\N{FULLWIDTH COLON}invoices, and refunds\n  lost card\n"),
        ("classes.csv", 'id,name,about\n0,billing,"invoices, and refunds"\n1,lost card,\n'),
        ("classes.csv", 'description,Class\n"invoices, and refunds",billing\n,lost card\n,\n'),
        (
            "classes.jsonl",
            '{"name": "billing", "n": 1, "as": "invoices, and refunds"}\n{"name": "lost card"}',
        ),
    ],
)
def test_lists_and_tables_are_read_alike(name, content, tmp_path):
    (tmp_path / name).write_text(content, "utf-8", newline="")
    assert read_descriptions(tmp_path / name) == CLASSES


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("classes.txt", "\n", "names no class"),
        ("classes.txt", "a\nb\na: again", r"classes.txt:3 has the class 'a' again"),
        ("classes.csv", "billing,invoices\nshipping,parcels\n", "no column of classes"),
        ("classes.csv", "class,description\na,b\n,lost\n", r"classes.csv:3 has a description but no class"),
    ],
)
def test_a_bad_file_is_refused_by_its_line(name, content, problem, tmp_path):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(GemelError, match=problem):
        read_descriptions(tmp_path / name)

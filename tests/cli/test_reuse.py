import json

import pytest

LINE = "Sorrow is a thrifty tenant, and joy a spendthrift guest"


@pytest.fixture
def reuse(command, model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "play.txt").write_text(
        f"Grimbold, go and fetch me some wood for the fire, or we freeze.\n{LINE}.\n"
    )
    (tmp_path / "novel.txt").write_text(
        f"Poor Grimbold!\n\nIt rained all day and all night, so that she sighed.\n\n'{LINE}.'\n"
    )
    (tmp_path / "manual.txt").write_text("Tighten each bolt before you start the engine.\n")
    return lambda *arguments: command("reuse", *arguments, "-o", "found", "--model", model_folder)


def test_it_writes_the_matches_and_replaces_them_only_when_forced(reuse, read_csv, tmp_path):
    result = reuse("play.txt", "novel.txt")
    assert "which score above 0: 1." in result.out and "gemel review found" in result.out
    assert (tmp_path / "found" / "report.html").exists()
    best = read_csv(tmp_path / "found" / "matches.csv")[0]
    assert (best["source_line"], best["target_line"], best["target_text"]) == ("2", "5", LINE)
    assert reuse("play.txt", "novel.txt").refused("--force")
    assert json.loads(reuse("play.txt", "novel.txt", "--force", "--top", 1, "--json").out)["matches"] == 1


def test_unrelated_files_are_said_to_be_so_with_counts(reuse):
    result = reuse("play.txt", "manual.txt")
    assert result.status == 0
    assert result.out.startswith("Found no reuse")
    assert "target words: 8" in result.out


def test_a_query_and_keywords(reuse, read_csv, tmp_path):
    assert "thrifty tenant" in reuse("novel.txt", "--query", "thrifty tenants").out
    (tmp_path / "names.txt").write_text("Grimbold\n\n")
    reuse("play.txt", "novel.txt", "--keywords", "names.txt", "--force")
    assert "Grimbold" in [row["target_text"] for row in read_csv(tmp_path / "found" / "matches.csv")]


def test_wrong_paths_leave_nothing_behind(reuse, tmp_path):
    assert reuse("play.txt").refused("SOURCES and TARGETS")
    assert reuse("play.txt", "missing.txt").refused("missing.txt")
    assert not (tmp_path / "found").exists()

"""What the manual names exists, and what exists is named in it."""

import re
import tomllib
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest

import gemel

ROOT = Path(__file__).parents[2]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
BENCHMARK = re.compile(r"\bbenchmarks\.\w+\.\w+")
CODE = re.compile(r"`([^`]+)`")


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", page.prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def quoted(text):
    """The words that stand between backticks."""
    return set(re.findall(r"[\w-]+", " ".join(CODE.findall(text))))


def flags_of(command):
    options = (each for each in command.params if each.param_type_name == "option" and not each.hidden)
    return {flag for option in options for flag in (*option.opts, *option.secondary_opts)}


def find_script(benchmark):
    return ROOT / f"{benchmark.replace('.', '/')}.py"


def flags_named_by(code, commands):
    """The flags of the commands and benchmarks that this code names."""
    names = re.findall(r"(?:gemel |^)(\w+)(?= |$)", code)
    scripts = [find_script(name) for name in BENCHMARK.findall(code)]
    scripts += [find_script("benchmarks.harness.arguments")] * bool(scripts)
    added = (
        re.findall(r'add_argument\((?:"-\w", )?"(--[\w-]+)', each.read_text("utf-8")) for each in scripts
    )
    return set().union(*added, *(flags_of(commands[name]) for name in names if name in commands))


def unknown_flags(page, commands):
    """A flag belongs to the command or benchmark before it. A lone one belongs to any that the page names."""
    lines = [line for _, block in page.blocks for line in block.replace("\\\n", " ").splitlines()]
    codes = [" ".join(code.split()) for code in (*lines, *CODE.findall(page.prose))]
    codes = [re.sub(r"torchrun.*?(-m |$)", "", code) for code in codes]
    headings = re.findall(r"^#+ (.+)$", page.prose, re.MULTILINE)
    anywhere = set().union(*(flags_named_by(code, commands) for code in (*codes, *headings)))
    return [
        (code, flag)
        for code in codes
        for flag in FLAG.findall(code)
        if flag not in {"--help", "--version", *(flags_named_by(code, commands) or anywhere)}
    ]


def test_links_and_anchors_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.prose):
        path, _, anchor = link.partition("#")
        target = page.beside(path) if path else page
        assert target.path.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_named_files_exist(page):
    for name in re.findall(r"\b(?:benchmarks|examples|tests)/[\w./]*[\w/]", page.text):
        assert (ROOT / name).exists(), name
    for name in BENCHMARK.findall(page.text):
        assert find_script(name).exists(), name


def test_named_extras_exist(page):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for extras in re.findall(r'pip install "(?:\.|gemel)\[([\w,]+)\]', page.text):
        assert set(extras.split(",")) <= set(project["optional-dependencies"])


def test_named_flags_exist(page, commands):
    assert unknown_flags(page, commands) == []


@pytest.mark.parametrize(
    "prose",
    [
        "`gemel fit a --port 1` and `gemel review`",
        "`gemel fit` has `--port`",
        "`benchmarks.text.suggest --kills 1` and `benchmarks.faults.kills`",
    ],
)
def test_the_flag_of_another_command_is_noticed(prose, commands):
    assert len(unknown_flags(SimpleNamespace(prose=prose, blocks=[]), commands)) == 1


def test_the_readme_links_every_page(manual):
    pages = {f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")}
    assert pages <= set(re.findall(r"\]\(([^)#]+)", manual["README"].text))


def test_the_code_names_only_pages_that_exist():
    for folder in ("src", "benchmarks", "examples"):
        for path in (*(ROOT / folder).rglob("*.py"), *(ROOT / folder).rglob("*.toml")):
            for name in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8")):
                assert (ROOT / name).exists(), f"{path} names {name}"


def test_the_reference_has_every_command_with_its_flags(manual, commands):
    sections = dict(re.findall(r"^#+ (.+)\n((?:(?!#).*\n)*)", manual["reference"].prose, re.MULTILINE))
    for name, command in commands.items():
        assert flags_of(command) <= quoted(sections[name] + sections["What the commands share"]), name


def test_the_reference_has_every_python_name(manual):
    assert set(gemel.__all__) <= quoted(manual["reference"].prose)


def test_every_recipe_is_listed(manual):
    assert set(gemel.Recipe.names()) <= quoted(manual["recipes"].prose + manual["papers"].prose)


def test_every_setting_is_explained(manual):
    records = gemel.Recipe.model_json_schema()["$defs"].values()
    assert {name for record in records for name in record["properties"]} <= quoted(manual["recipes"].prose)


def test_the_picture_is_drawn_from_the_published_table(tmp_path):
    script = run_path(str(ROOT / "docs" / "headline.py"))
    scores, timed = script["read_tables"]()
    assert len(scores) == 13 + 2
    assert timed["Texts a second"].keys() == scores["Mean"].keys()
    script["draw"](tmp_path / "headline.png")
    assert (tmp_path / "headline.png").read_bytes().startswith(b"\x89PNG")

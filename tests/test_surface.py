"""Whatever surface.txt lists is public for ever. Its head says how to read it and how to add to it."""

import dataclasses
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal, get_args, get_origin

import pytest
import typer

from gemel import Recipe
from gemel.recipes.settings import Settings


def listed():
    """Heading -> words."""
    sections = {}
    for line in Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines():
        if line.startswith(" "):
            sections[next(reversed(sections))] += line.split()
        elif line and not line.startswith("#"):
            assert line not in sections
            sections[line] = []
    return sections


def names(path):
    """Of a module, a class or a table."""
    thing = resolve_name(path)
    if inspect.ismodule(thing):
        return [name for name in thing.__all__ if hasattr(thing, name)]
    if not inspect.isclass(thing):
        return list(thing)
    fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
    return [*fields, *getattr(thing, "model_fields", ()), *dir(thing)]


def call(path):
    parameters = [
        each
        for each in inspect.signature(resolve_name(path)).parameters.values()
        if each.name != "self" and each.kind != each.VAR_KEYWORD
    ]
    return [
        (f"{place}:" if each.kind != each.KEYWORD_ONLY else "")
        + each.name
        + ("!" if each.default is each.empty else f"={each.default!r}".replace(" ", ""))
        for place, each in enumerate(parameters, 1)
    ]


def command(name):
    application = typer.Typer(add_completion=False)
    application.command()(resolve_name(f"gemel.cli.{name}:{name}"))
    words = []
    for place, each in enumerate(typer.main.get_command(application).params, 1):
        several = "..." if each.multiple or each.nargs == -1 else ""
        is_off = each.default is None or each.default is False
        default = "!" if each.required else "" if is_off else f"={each.default}"
        spellings = (
            each.opts if each.param_type_name == "option" else [f"{place}:{each.metavar.replace(' ', ',')}"]
        )
        words += [f"{spelling}{several}{default}" for spelling in spellings]
    return words


def settings(path):
    """Of a recipe's table, such as `recipe.stages.network`."""

    def within(annotation):
        return [annotation, *(inner for each in get_args(annotation) for inner in within(each))]

    def fields(record):
        return {field.alias or name: within(field.annotation) for name, field in record.model_fields.items()}

    record = Recipe
    for name in path.split(".")[1:]:
        record = next(
            each for each in fields(record)[name] if inspect.isclass(each) and issubclass(each, Settings)
        )
    words = []
    for name, kinds in fields(record).items():
        choices = [choice for each in kinds if get_origin(each) is Literal for choice in get_args(each)]
        words += [f"{name}={choice}" for choice in choices] or [name]
    return words


def recipes():
    return Recipe.names()


def routes():
    from gemel.review.app import create_app

    served = create_app(None).routes
    return [f"{method}:{route.path}" for route in served for method in route.methods]


KINDS = {kind.__name__: kind for kind in (names, call, command, settings, recipes, routes)}


@pytest.mark.parametrize(("heading", "words"), listed().items(), ids=list(listed()))
def test_nothing_public_is_lost_or_newly_required(heading, words):
    kind, *subject = heading.split()
    present = KINDS[kind](*subject)
    bare = [re.sub(r"(\.\.\.)?(=.*)?$", "", word) for word in present]
    assert [word for word in words if word not in (*present, *bare)] == []
    assert [word for word in present if word.endswith("!") and word not in words] == []

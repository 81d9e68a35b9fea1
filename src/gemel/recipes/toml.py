"""A recipe as a TOML file to edit: every setting is written out, and `Recipe.load` reads it back."""

import json
import re
from collections.abc import Callable, Iterator, Mapping

from pydantic import BaseModel

from gemel.recipes.recipe import Recipe

OPEN_NOTE = "# Settings behind a # are open: they follow the others, and now have the values shown."


def to_toml(recipe: Recipe) -> str:
    """Return TOML in ASCII, which survives any code page. It has no name, so a copy takes its file's."""
    lines = list(_write_table(recipe, recipe.resolve(), "", recipe.uses))
    heading = [OPEN_NOTE] if any(line.startswith("#") for line in lines) else []
    return "".join(f"{line}\n" for line in [*heading, *lines])


def _write_table(
    record: BaseModel, resolved: BaseModel, path: str, uses: Callable[[str], bool]
) -> Iterator[str]:
    """TOML wants a table's own settings before the tables within it."""
    within: list[str] = []
    for attribute, field in type(record).model_fields.items():
        name = field.alias or attribute
        value = getattr(record, attribute)
        filled = getattr(resolved, attribute)
        inner = f"{path}{name}"
        if not uses(f".{inner}"):
            continue
        if isinstance(value, BaseModel):
            lines = list(_write_table(value, filled or value, f"{inner}.", uses))
            within += lines if lines[:1] == [""] else ["", f"[{inner}]", *lines]
        elif value and isinstance(value, tuple) and isinstance(value[0], BaseModel):
            for each, each_filled in zip(value, filled, strict=True):
                within += ["", f"[[{inner}]]", *_write_table(each, each_filled, f"{inner}.", uses)]
        elif value is not None and inner != "name":
            yield f"{name} = {_write_value(value)}"
        elif value is None and isinstance(filled, BaseModel):
            within += [
                "",
                *(
                    f"# {line}".strip()
                    for line in [f"[{inner}]", *_write_table(filled, filled, f"{inner}.", uses)]
                ),
            ]
        elif value is None and filled is not None:
            yield f"# {name} = {_write_value(filled)}"
    yield from within


def _write_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return repr(value)  # TOML spells infinity as Python does
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_write_value, value))}]"
    if isinstance(value, Mapping):
        pairs = (f"{_write_value(key)} = {_write_value(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    return re.sub(r"[^ -~]", _escape, json.dumps(str(value), ensure_ascii=False))


def _escape(letter: re.Match[str]) -> str:
    """JSON would write an emoji as two surrogates, which TOML refuses."""
    code = ord(letter[0])
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"

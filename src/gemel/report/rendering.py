"""Rendering a Jinja template to a file, with users' text escaped."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gemel.progress import clock_time
from gemel.storage.atomic import atomic_write
from gemel.storage.tables import TERMINAL_CODES


def render(template: str, **context: object) -> str:
    return _create_environment().get_template(template).render(context)


def write_page(page: Path, template: str, **context: object) -> Path:
    """Render `template` to the file `page`, atomically, and return its path."""
    html = render(template, **context)
    with atomic_write(page) as draft:
        inert = TERMINAL_CODES.sub("\N{REPLACEMENT CHARACTER}", html)
        draft.write_text(inert, encoding="utf-8", errors="backslashreplace")
    return page


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("gemel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent="{:.1%}".format, count="{:,}".format, clock=clock_time)
    return environment

"""Renders the templates in `templates/`."""

from functools import cache
from typing import TYPE_CHECKING

from incubator.report import text
from incubator.report.advice import advice
from incubator.report.notices import DISCLAIMER, Notice
from incubator.schemas.run import FolderRecord
from incubator.store import layout

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: object) -> str:
    """HTML templates escape every value. Others escape with a filter, such as `markdown`."""
    return _environment().get_template(template).render(**values)


def render_result(template: str, record: FolderRecord, notices: list[Notice], **values: object) -> str:
    """For a run's report and its top card, which say how the run went and how to finish it."""
    manifest, folder = record.manifest, record.folder
    about = {"advice": advice(manifest, folder), "report": str(folder.absolute() / layout.REPORT)}
    return render(template, manifest=manifest, notices=notices, **about, **values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
    from markupsafe import Markup

    def clean(value: object) -> object:
        return text.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = Environment(
        loader=PackageLoader("incubator.report"),
        undefined=StrictUndefined,
        autoescape=select_autoescape(["html"]),
        finalize=clean,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        plain=text.plain, markdown=text.markdown, money=text.money, shorten=text.shorten, counted=text.counted
    )
    environment.globals["disclaimer"] = DISCLAIMER
    return environment

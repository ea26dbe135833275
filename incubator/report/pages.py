"""Renders the templates in `templates/`."""

from datetime import UTC
from functools import cache
from typing import TYPE_CHECKING

from incubator.report import run_facts, text
from incubator.report.advice import advice
from incubator.report.notices import DISCLAIMER, Notice, notices_for_outsiders
from incubator.report.outline import Memo
from incubator.schemas.run import FolderRecord, Manifest
from incubator.store import layout

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: object) -> str:
    """A filled template. HTML ones escape every value. Others escape with a filter, such as `markdown`."""
    return shared_environment().get_template(template).render(**values)


def render_result(template: str, record: FolderRecord, notices: list[Notice], **values: object) -> str:
    """A run's report or its top card, which say how the run went and how to finish it."""
    manifest, folder = record.manifest, record.folder
    about = {"advice": advice(manifest, folder), "report": str(folder.absolute() / layout.REPORT)}
    return render(template, manifest=manifest, notices=notices, home="../index.html", **about, **values)


@cache
def shared_environment() -> "Environment":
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
    filters = [text.plain, text.markdown, text.money, text.shorten, text.counted, text.tenths]
    environment.filters.update({function.__name__: function for function in [*filters, text.status_word]})
    environment.globals.update(disclaimer=DISCLAIMER, facts=run_facts)
    return environment


def as_sheet(memo: Memo, manifest: Manifest) -> str:
    """The memo as one HTML file of a few printed pages, which can be sent on."""
    date, notices = text.day(manifest.started_at.astimezone(UTC)), notices_for_outsiders(manifest)
    return render("sheet.html", memo=memo, manifest=manifest, date=date, notices=notices)

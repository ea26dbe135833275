"""Turns a run into the ledger's rows."""

import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from sqlalchemy import Column, ColumnElement, Table

from incubator.ledger import tables
from incubator.schemas.deals import DealOutcome
from incubator.schemas.ideas import USER
from incubator.schemas.pitches import backers
from incubator.schemas.ranking import Standing
from incubator.schemas.run import FolderRecord, ProviderSpend, RunRecord
from incubator.store import layout
from incubator.store.lines import read_lines

Row = dict[str, object]

# Raise it when `rows_of` takes more from a folder, and every stored run is read again.
_ROWS_VERSION = "3"
_WATCHED = (
    layout.MANIFEST,
    layout.IDEAS,
    layout.REPEAT_CHECKS,
    layout.FEEDBACK,
    layout.SELECTIONS,
    layout.DECISIONS,
    layout.RANKINGS,
    layout.DEAL_OUTCOMES,
)


def fingerprint(folder: Path) -> str:
    """The sizes and times of a run's files, which tell that it has changed without reading it."""
    stamps = [_ROWS_VERSION]
    for name in _WATCHED:
        try:
            file = (folder / name).stat()
            stamps.append(f"{file.st_size}@{file.st_mtime_ns}")
        except OSError:
            stamps.append("-")
    return " ".join(stamps)


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and both databases refuse half a surrogate pair."""
    return text.replace("\0", "").encode("utf-8", "replace").decode()


def folded(text: str) -> str:
    """The form in which ideas and queries are compared."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", storable(text)).casefold())


def holds_every_word(query: str, text: Column[str], row_id: Column[str]) -> list[ColumnElement[bool]]:
    """The conditions of a search: each word of the query is in a row's text, or is its id."""
    return [text.contains(word, autoescape=True) | (row_id == word) for word in set(folded(query).split())]


def rows_of(record: FolderRecord, folder_fingerprint: str) -> dict[Table, list[Row]]:
    run = (
        record if isinstance(record, RunRecord) else RunRecord(folder=record.folder, manifest=record.manifest)
    )
    is_screen = run.manifest.settings.kind == "screen"
    by_table = {
        tables.runs: [_run(run) | {"fingerprint": folder_fingerprint}],
        tables.ideas: [row | {"position": n} for n, row in enumerate(_ideas(run))],
        tables.ventures: list(_ventures(run)),
        tables.providers: list(_providers(run)),
        tables.deals: list(_deals(run.folder)) if is_screen else [],
    }
    return {
        table: [_storable_row(row | {"run_id": run.manifest.run_id}) for row in rows]
        for table, rows in by_table.items()
    }


def _storable_row(row: Row) -> Row:
    return {name: storable(value) if isinstance(value, str) else value for name, value in row.items()}


def in_utc(moment: datetime) -> str:
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")


def _run(run: RunRecord) -> Row:
    manifest = run.manifest
    copied = {"simulated", "status", "stop_reason", "cost_usd", "unconfirmed_usd"}
    return manifest.model_dump(include=copied) | {
        "kind": manifest.settings.kind,
        "folder": run.folder.absolute().name,
        "started_at": in_utc(manifest.started_at),
        "finished_at": in_utc(manifest.finished_at) if manifest.finished_at else None,
        "sector_focus": manifest.settings.pipeline.sector_focus,
        "own_ideas": manifest.settings.ideas_file is not None
        or any(idea.proposer_provider == USER for idea in run.ideas),
        "adjusted": run.rankings.portfolio.adjusted,
    }


def _ideas(run: RunRecord) -> Iterator[Row]:
    kept = {idea.idea_id: idea for idea in run.ideas}
    aside = {check.idea_id: check.idea for check in run.repeat_checks if check.set_aside}
    repeated = {check.idea_id: check.repeats for check in run.repeat_checks}
    refined = {selection.selected_idea_id: selection.refined_idea for selection in run.selections}
    fitted = {standing.idea_id: standing.score for standing in run.rankings.screen.standings}
    for idea_id, idea in (kept | aside | kept).items():
        # A venture is remembered by its refined title, so that finds the idea too.
        versions = [idea, refined[idea_id]] if idea_id in refined else [idea]
        words = [f"{version.title} {version.summary} {version.target_customer}" for version in versions]
        words += [idea.source.source_id] if idea.source and idea.source.source_id else []
        earlier = repeated.get(idea_id)
        yield {
            "idea_id": idea_id,
            "proposer": idea.proposer_provider,
            "title": idea.title,
            "summary": idea.summary,
            "search_text": folded(" ".join(words)),
            "score": fitted.get(idea_id),
            "set_aside": idea_id not in kept,
            "repeats_run_id": earlier.run_id if earlier else None,
            "repeats_idea_id": earlier.idea_id if earlier else None,
        }


def _ventures(run: RunRecord) -> Iterator[Row]:
    standings = {standing.idea_id: standing for standing in run.rankings.portfolio.standings}
    for venture in run.ventures:
        if (idea := venture.idea) is None:
            continue
        standing = standings.get(idea.idea_id, Standing(idea_id=idea.idea_id, opinions=0))
        copied = {"idea_id", "rank", "score", "low", "high", "too_close_to_next"}
        yield standing.model_dump(include=copied) | {
            "name": venture.name,
            "founder": venture.founder,
            "title": idea.title,
            "pitch": venture.pitch.elevator_pitch if venture.pitch else idea.summary,
            "investors_in": backers(venture.decisions),
            "investors_total": len(venture.decisions),
        }


def _providers(run: RunRecord) -> Iterator[Row]:
    leniencies = [*run.rankings.screen.leniency, *run.rankings.portfolio.leniency]
    for seat in run.manifest.settings.providers:
        used = run.manifest.providers.get(seat.name, ProviderSpend(model=seat.model))
        own = [leniency for leniency in leniencies if leniency.judge == seat.name and leniency.opinions]
        weights = [leniency.opinions for leniency in own]
        yield used.model_dump(exclude={"tokens"}) | {
            "provider": seat.name,
            "leniency": fmean([leniency.points for leniency in own], weights) if own else None,
        }


def _deals(folder: Path) -> Iterator[Row]:
    for outcome in read_lines(folder / layout.DEAL_OUTCOMES, DealOutcome):
        deal = outcome.deal
        yield (
            deal.model_dump(include={"deal_id", "source_id", "name"})
            | outcome.model_dump(include={"verdict", "rank", "score"})
            | {
                "search_text": folded(f"{deal.name} {deal.source_id or ''}"),
                "fingerprint": deal.fingerprint,
                "is_settled": bool(outcome.opinions or deal.unread),
                "company": deal.company.model_dump_json(),
            }
        )

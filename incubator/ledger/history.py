"""Past runs, ideas, ventures and spend, as `incubator history` and the index page show them."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import and_, func, select, true

from incubator.errors import ConfigError
from incubator.ledger.ledger import Ledger
from incubator.ledger.rows import holds_every_word
from incubator.ledger.tables import deals, ideas, runs, spend, ventures
from incubator.schemas.base import Record
from incubator.schemas.deals import Mark
from incubator.store.folder import was_killed
from incubator.store.marks import read_marks

MAX_QUERY_CHARACTERS = 500
# A back-test and a check measure the judges. Like a question, they are not in `history`.
_LISTED = runs.c.kind.not_in(["backtest", "check", "ask"])


class VentureEntry(Record):
    run_id: str
    idea_id: str
    name: str
    founder: str
    title: str
    pitch: str
    rank: int | None
    score: float | None
    low: float | None
    high: float | None
    too_close_to_next: bool
    investors_in: int
    investors_total: int


class VentureInRun(VentureEntry):
    folder: str
    started_at: datetime
    run_status: str


class VentureHistory(Record):
    """One venture, through every run that built or developed it."""

    latest: VentureInRun
    """In the last run that scored it, or its last run if none did."""
    other_runs: list[VentureInRun]
    """Newest first."""
    mark: Mark | None


class RunEntry(Record):
    run_id: str
    folder: str
    """The folder's name within the output folder."""
    simulated: bool
    status: str
    """The status in `run.json`, or "killed" for a running one that no process works on."""
    stop_reason: str | None
    started_at: datetime
    finished_at: datetime | None
    sector_focus: str
    own_ideas: bool
    cost_usd: float | None
    unconfirmed_usd: float
    counted_usd: float
    """Known and unconfirmed cost, which is a floor when a price is unknown."""
    ideas: int
    set_aside: int
    kind: str
    deals: int
    to_meet: int
    to_ask: int
    winners: list[VentureEntry]
    """The ventures ranked first: several in a tie, none if nothing was decided."""


class IdeaEntry(Record):
    run_id: str
    folder: str
    run_status: str
    started_at: datetime
    idea_id: str
    proposer: str
    title: str
    summary: str
    score: float | None
    """The advisors' score, from stage 1's feedback."""
    set_aside: bool
    repeats_run_id: str | None
    repeats_idea_id: str | None
    venture_title: str | None
    venture_rank: int | None
    venture_score: float | None
    """The investors' score of the venture that was built on it."""


def count_runs(ledger: Ledger, *, simulated: bool) -> int:
    with ledger.transaction() as connection:
        return connection.execute(
            select(func.count()).where(runs.c.simulated == simulated, _LISTED)
        ).scalar_one()


def list_runs(
    ledger: Ledger, *, simulated: bool, limit: int | None = None, every_kind: bool = False
) -> list[RunEntry]:
    """The runs and screens, newest first. `every_kind` adds back-tests, checks and questions."""
    its_ideas = select(func.count()).where(ideas.c.run_id == runs.c.run_id)
    its_deals = select(func.count()).where(deals.c.run_id == runs.c.run_id)
    its_spend = select(func.coalesce(func.sum(spend.c.spent), 0)).where(spend.c.run_id == runs.c.run_id)
    query = (
        select(
            runs,
            its_ideas.where(~ideas.c.set_aside).scalar_subquery().label("ideas"),
            its_ideas.where(ideas.c.set_aside).scalar_subquery().label("set_aside"),
            its_deals.scalar_subquery().label("deals"),
            its_deals.where(deals.c.verdict == "meet").scalar_subquery().label("to_meet"),
            its_deals.where(deals.c.verdict == "ask").scalar_subquery().label("to_ask"),
            its_spend.scalar_subquery().label("counted_usd"),
        )
        .where(runs.c.simulated == simulated, true() if every_kind else _LISTED)
        .order_by(runs.c.started_at.desc(), runs.c.run_id.desc())
        .limit(limit)
    )
    winners = defaultdict(list)
    with ledger.transaction() as connection:
        for row in connection.execute(select(ventures).where(ventures.c.rank == 1).order_by(ventures.c.name)):
            winners[row.run_id].append(VentureEntry(**row._asdict()))
        found = connection.execute(query).mappings().all()
    return [
        RunEntry(**{**row, "status": _status(ledger, row.folder, row.status)}, winners=winners[row.run_id])
        for row in found
    ]


def has_killed_run(ledger: Ledger) -> bool:
    with ledger.transaction() as connection:
        folders = connection.scalars(select(runs.c.folder).where(runs.c.status == "running")).all()
    return any(was_killed(ledger.out / folder) for folder in folders)


def _status(ledger: Ledger, folder: str, stored: str) -> str:
    """A run's status as shown. It is never written back: only a machine that sees the folder can tell."""
    return "killed" if stored == "running" and was_killed(ledger.out / folder) else stored


def search_ideas(
    ledger: Ledger, query: str, *, simulated: bool, limit: int | None = None
) -> tuple[list[IdeaEntry], int]:
    """The ideas that hold every word of the query, newest run first, and their number before the limit."""
    if len(query) > MAX_QUERY_CHARACTERS:
        raise ConfigError(f"The query is longer than {MAX_QUERY_CHARACTERS} characters. Use a few words.")
    wanted = [runs.c.simulated == simulated, *holds_every_word(query, ideas.c.search_text, ideas.c.idea_id)]
    in_runs = ideas.join(runs, runs.c.run_id == ideas.c.run_id)
    was_built = and_(ventures.c.run_id == ideas.c.run_id, ventures.c.idea_id == ideas.c.idea_id)
    found = (
        select(
            ideas,
            runs.c.folder,
            runs.c.status.label("run_status"),
            runs.c.started_at,
            ventures.c.title.label("venture_title"),
            ventures.c.rank.label("venture_rank"),
            ventures.c.score.label("venture_score"),
        )
        .select_from(in_runs.outerjoin(ventures, was_built))
        .where(*wanted)
        .order_by(runs.c.started_at.desc(), runs.c.run_id.desc(), ideas.c.position)
        .limit(limit)
    )
    with ledger.transaction() as connection:
        total = connection.execute(select(func.count()).select_from(in_runs).where(*wanted)).scalar_one()
        rows = connection.execute(found).mappings().all()
    statuses = {run: _status(ledger, *run) for run in {(row.folder, row.run_status) for row in rows}}
    return [IdeaEntry(**{**row, "run_status": statuses[row.folder, row.run_status]}) for row in rows], total


def list_ventures(ledger: Ledger, *, simulated: bool) -> list[VentureHistory]:
    """Each venture once, the last worked on first. A user's own company is also known by its title."""
    query = (
        select(ventures, runs.c.own_ideas, runs.c.folder, runs.c.started_at, runs.c.status)
        .join(runs, runs.c.run_id == ventures.c.run_id)
        .where(runs.c.simulated == simulated)
        .order_by(runs.c.started_at.desc(), ventures.c.run_id.desc(), ventures.c.rank.nulls_last())
    )
    histories: list[list[VentureInRun]] = []
    known: dict[tuple[bool, str], list[VentureInRun]] = {}
    with ledger.transaction() as connection:
        for row in connection.execute(query).mappings():
            names = [(row.own_ideas, row.idea_id), *([(True, row.title)] if row.own_ideas else [])]
            # Two ventures of one run are never the same one.
            same = (known[name] for name in names if name in known and known[name][-1].run_id != row.run_id)
            if not (history := next(same, [])):
                histories.append(history)
            history.append(VentureInRun(**row, run_status=_status(ledger, row.folder, row.status)))
            known.update(dict.fromkeys(names, history))
    marks = {m.subject_id: m for m in read_marks(ledger.out, simulated=simulated) if not m.is_blank}
    return [_history(history, marks.get(history[0].idea_id)) for history in histories]


def _history(newest_first: list[VentureInRun], mark: Mark | None) -> VentureHistory:
    latest = next((one for one in newest_first if one.score is not None), newest_first[0])
    others = [one for one in newest_first if one is not latest]
    return VentureHistory(latest=latest, other_runs=others, mark=mark)


def best_ventures(ledger: Ledger, *, simulated: bool, limit: int) -> list[VentureHistory]:
    """The highest latest scores. Each was given by its own run's panel, so this is not a ranking."""
    scored = [one for one in list_ventures(ledger, simulated=simulated) if one.latest.score is not None]
    return sorted(scored, key=lambda one: -(one.latest.score or 0))[:limit]


def spend_by_month(ledger: Ledger, *, simulated: bool) -> dict[str, float]:
    """What counts against `monthly_budget`, newest month first."""
    query = (
        select(spend.c.month, func.sum(spend.c.spent + spend.c.held))
        .where(spend.c.simulated == simulated)
        .group_by(spend.c.month)
        .order_by(spend.c.month.desc())
    )
    with ledger.transaction() as connection:
        return dict(connection.execute(query).all())

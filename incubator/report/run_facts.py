"""What the page says about the run itself: its size, cost, judges and settings."""

from datetime import UTC

from incubator.report.memo import repeated
from incubator.report.outline import Figure, Point, Section, Table, labelled
from incubator.report.text import counted, day, money
from incubator.report.view import RunView, signed, title_of
from incubator.report.workings import file_name
from incubator.schemas.kinds import WITH_FOUNDERS
from incubator.schemas.ranking import Ranking
from incubator.schemas.run import Manifest, Tokens
from incubator.schemas.settings import Settings

OPEN_POINTS = 10


def started(manifest: Manifest) -> str:
    moment = manifest.started_at.astimezone(UTC)
    return f"{day(moment)}, {moment:%H:%M} UTC"


def cost(manifest: Manifest) -> Figure:
    note = f"of a {money(manifest.settings.pipeline.budget)} budget"
    if manifest.cost_usd is None:
        unpriced = [name for name, spend in manifest.providers.items() if spend.cost_usd is None]
        note = f"no price for {', '.join(unpriced) or 'a provider'}"
    elif manifest.unconfirmed_usd:
        note += f", plus up to {money(manifest.unconfirmed_usd)} unconfirmed"
    return Figure("Simulated spend" if manifest.simulated else "Spend", money(manifest.cost_usd), note)


def overview(view: RunView) -> list[Figure]:
    manifest, record = view.manifest, view.record
    set_aside = sum(check.set_aside for check in record.repeat_checks)
    scored = len({given.idea_id for given in record.feedback})
    decisions = sum(len(venture.decisions) for venture in record.ventures)
    return [
        Figure("Ventures ranked", _share(len(view.ranked), len(view.entrants))),
        Figure(
            "Ideas screened",
            _share(scored, len(record.ideas)),
            f"{counted(set_aside, 'repeat')} set aside" if set_aside else "",
        ),
        Figure(
            "Investor decisions",
            f"{decisions:,}",
            f"and {counted(len(record.comparisons), 'comparison')}" if record.comparisons else "",
        ),
        cost(manifest),
    ]


def _share(done: int, total: int) -> str:
    return f"{done:,}" if done == total else f"{done:,} of {total:,}"


def repeats(view: RunView) -> list[Section]:
    found: dict[bool, list[Point]] = {True: [], False: []}
    for check in view.repeats.values():
        found[check.set_aside].append(repeated(view, check, title_of(check.idea)))
    return [_folded("Repeats set aside", found[True]), _folded("Repeats kept", found[False])]


def file_notes(settings: Settings) -> list[Section]:
    files = [file for file in (settings.ideas_file, settings.companies_file) if file and file.notes]
    return [_folded(f"Reading {file_name(file.path)}", list(map(Point, file.notes))) for file in files]


def _folded(title: str, points: list[Point]) -> Section:
    rest = points[OPEN_POINTS:]
    return Section(title, points=points[:OPEN_POINTS], parts=[Section(f"{len(rest):,} more", points=rest)])


def leniency(rankings: dict[str, Ranking]) -> Table | None:
    """`rankings` are by their column's heading."""
    columns = {
        name: {
            judge.judge: f"{signed(judge.points)} over {counted(judge.opinions, 'score')}"
            for judge in ranking.leniency
        }
        for name, ranking in rankings.items()
        if ranking.leniency
    }
    judges = sorted({judge for column in columns.values() for judge in column})
    rows = [[judge, *(column.get(judge, "") for column in columns.values())] for judge in judges]
    return Table(["Judge", *columns], rows) if rows else None


def spend(manifest: Manifest) -> Table:
    providers = manifest.providers
    rows = [
        [
            name,
            *_usage(used.calls, used.failed_attempts, used.tokens),
            money(used.cost_usd, used.unconfirmed_usd),
        ]
        for name, used in providers.items()
    ]
    calls = sum(used.calls for used in providers.values())
    failed = sum(used.failed_attempts for used in providers.values())
    total = [
        "Total",
        *_usage(calls, failed, manifest.tokens),
        money(manifest.cost_usd, manifest.unconfirmed_usd),
    ]
    head = ["Provider", "Calls", "Failed tries", "Tokens in", "Cached", "Tokens out", "Thinking", "Cost"]
    return Table(head, [*rows, total])


def _usage(calls: int, failed: int, tokens: Tokens) -> list[str]:
    return [
        f"{count:,}" for count in (calls, failed, tokens.input, tokens.cached, tokens.output, tokens.thinking)
    ]


def seats(settings: Settings) -> list[Point]:
    points = []
    for provider in settings.providers:
        roles = [role.removesuffix("s") for role, names in settings.roles if provider.name in names]
        roles = [role for role in roles if role != "founder" or settings.kind in WITH_FOUNDERS]
        text = f"{provider.model} ({', '.join(roles) or 'no role'})"
        points.append(Point(text, provider.name, by=provider.persona))
    return points


def choices(settings: Settings) -> list[Point]:
    pipeline = settings.pipeline
    switches = {
        "deliberation": pipeline.deliberation,
        "head to head": pipeline.head_to_head,
        "repeat check": pipeline.novelty,
    }
    ideas = settings.ideas_file
    monthly = f", {money(pipeline.monthly_budget)} a month" if pipeline.monthly_budget else ""
    return labelled(
        {
            "Sector focus": pipeline.sector_focus,
            "Ideas": f"from {file_name(ideas.path)}"
            if ideas
            else f"{pipeline.ideas_per_provider} per founder",
            "Finalists": str(pipeline.finalists or "one per founder") if ideas else "",
            "Companies": f"from {file_name(settings.companies_file.path)}" if settings.companies_file else "",
            "Reviews": f"up to {counted(pipeline.max_iterations, 'round')}",
            "Advisor roles": ", ".join(role.replace("_", " ") for role in settings.advisor_roles),
            "Panel": f"at most {counted(pipeline.panel_size, 'judge')}" if pipeline.panel_size else "",
            "Options": ", ".join(f"{name} {'on' if on else 'off'}" for name, on in switches.items()),
            "Budget": f"{money(pipeline.budget)} a run{monthly}",
        }
    )

"""What every report says about the run itself: its cost, judges and settings."""

from datetime import UTC

from incubator.report.outline import Figure, Point, Section, Table
from incubator.report.text import counted, day, file_name, money, signed
from incubator.schemas.kinds import WITH_FOUNDERS
from incubator.schemas.ranking import Ranking
from incubator.schemas.run import Manifest, Tokens
from incubator.schemas.settings import InputFile, Settings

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


def file_notes(settings: Settings) -> list[Section]:
    files = [file for file in (settings.ideas_file, settings.companies_file) if file and file.notes]
    return [folded(f"Reading {file_name(file.path)}", list(map(Point, file.notes))) for file in files]


def folded(title: str, points: list[Point]) -> Section:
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


def from_file(file: InputFile | None) -> str:
    return f"from {file_name(file.path)}" if file else ""


def advisor_roles(settings: Settings) -> str:
    return ", ".join(role.replace("_", " ") for role in settings.advisor_roles)


def budget(settings: Settings) -> str:
    pipeline = settings.pipeline
    monthly = f", {money(pipeline.monthly_budget)} a month" if pipeline.monthly_budget else ""
    return f"{money(pipeline.budget)} a run{monthly}"

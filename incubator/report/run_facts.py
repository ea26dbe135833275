"""What every report says about the run itself: its cost, judges and settings."""

from datetime import UTC

from incubator.report.outline import Figure, Point, Table, Topic, labelled
from incubator.report.text import counted, day, file_name, money, signed
from incubator.schemas.kinds import WITH_FOUNDERS
from incubator.schemas.ranking import Ranking
from incubator.schemas.run import Manifest, ProviderSpend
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


def file_notes(settings: Settings) -> list[Topic]:
    files = [file for file in (settings.ideas_file, settings.companies_file) if file and file.notes]
    return [collapsed(f"Reading {file_name(file.path)}", list(map(Point, file.notes))) for file in files]


def collapsed(title: str, points: list[Point]) -> Topic:
    rest = points[OPEN_POINTS:]
    return Topic(title, points=points[:OPEN_POINTS], parts=[Topic(f"{len(rest):,} more", points=rest)])


def leniency(rankings: dict[str, Ranking]) -> Table | None:
    """Each judge's leniency in each of `rankings`, which are by their column's heading."""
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
    used = manifest.providers.values()
    total = ProviderSpend(
        model="",
        calls=sum(one.calls for one in used),
        failed_attempts=sum(one.failed_attempts for one in used),
        **manifest.model_dump(include={"tokens", "cost_usd", "unconfirmed_usd"}),
    )
    rows = []
    for name, one in [*manifest.providers.items(), ("Total", total)]:
        tokens = one.tokens
        counts = [one.calls, one.failed_attempts, tokens.input, tokens.cached, tokens.output, tokens.thinking]
        rows.append([name, *(f"{count:,}" for count in counts), money(one.cost_usd, one.unconfirmed_usd)])
    head = ["Provider", "Calls", "Failed tries", "Tokens in", "Cached", "Tokens out", "Thinking", "Cost"]
    return Table(head, rows)


def seats(settings: Settings) -> list[Point]:
    points = []
    for provider in settings.providers:
        roles = [role.removesuffix("s") for role, names in settings.roles if provider.name in names]
        roles = [role for role in roles if role != "founder" or settings.kind in WITH_FOUNDERS]
        text = f"{provider.model} ({', '.join(roles) or 'no role'})"
        points.append(Point(text, provider.name, by=provider.persona))
    return points


def choices(settings: Settings) -> list[Point]:
    """The settings that shaped a run or a screen."""
    pipeline = settings.pipeline
    monthly = f", {money(pipeline.monthly_budget)} a month" if pipeline.monthly_budget else ""
    shared = {
        "Companies": _from_file(settings.companies_file),
        "Web search": settings.search.type if settings.search else "off",
        "Advisor roles": ", ".join(role.replace("_", " ") for role in settings.advisor_roles),
        "Budget": f"{money(pipeline.budget)} a run{monthly}",
    }
    switches = {
        "deliberation": pipeline.deliberation,
        "head to head": pipeline.head_to_head,
        "repeat check": pipeline.novelty,
    }
    for_ventures = {
        "Sector focus": pipeline.sector_focus,
        "Ideas": _from_file(settings.ideas_file) or f"{pipeline.ideas_per_provider} per founder",
        "Finalists": str(pipeline.finalists or "one per founder") if settings.ideas_file else "",
        "Reviews": f"up to {counted(pipeline.max_iterations, 'round')}",
        "Panel": f"at most {counted(pipeline.panel_size, 'judge')}" if pipeline.panel_size else "",
        "Options": ", ".join(f"{name} {'on' if on else 'off'}" for name, on in switches.items()),
    }
    return labelled(for_ventures | shared if settings.kind in WITH_FOUNDERS else shared)


def _from_file(file: InputFile | None) -> str:
    return f"from {file_name(file.path)}" if file else ""

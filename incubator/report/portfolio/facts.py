"""What a portfolio's page says about the run, beside what every report does."""

from incubator.report.outline import Figure, Point, Section, labelled
from incubator.report.portfolio.memo import repeated
from incubator.report.portfolio.view import RunView, title_of
from incubator.report.run_facts import advisor_roles, budget, cost, folded, from_file
from incubator.report.text import counted
from incubator.schemas.settings import Settings


def overview(view: RunView) -> list[Figure]:
    manifest, record = view.manifest, view.record
    set_aside = sum(check.set_aside for check in record.repeat_checks)
    scored = len({given.idea_id for given in record.feedback})
    decisions = sum(len(venture.decisions) for venture in record.ventures)
    screened = Figure(
        "Ideas screened",
        _share(scored, len(record.ideas)),
        f"{counted(set_aside, 'repeat')} set aside" if set_aside else "",
    )
    return [
        Figure("Ventures ranked", _share(len(view.ranked), len(view.entrants))),
        *([] if manifest.settings.kind == "develop" else [screened]),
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
    return [folded("Repeats set aside", found[True]), folded("Repeats kept", found[False])]


def choices(settings: Settings) -> list[Point]:
    pipeline = settings.pipeline
    switches = {
        "deliberation": pipeline.deliberation,
        "head to head": pipeline.head_to_head,
        "repeat check": pipeline.novelty,
    }
    ideas = settings.ideas_file
    return labelled(
        {
            "Sector focus": pipeline.sector_focus,
            "Ideas": from_file(ideas) or f"{pipeline.ideas_per_provider} per founder",
            "Finalists": str(pipeline.finalists or "one per founder") if ideas else "",
            "Companies": from_file(settings.companies_file),
            "Reviews": f"up to {counted(pipeline.max_iterations, 'round')}",
            "Advisor roles": advisor_roles(settings),
            "Panel": f"at most {counted(pipeline.panel_size, 'judge')}" if pipeline.panel_size else "",
            "Options": ", ".join(f"{name} {'on' if on else 'off'}" for name, on in switches.items()),
            "Budget": budget(settings),
        }
    )

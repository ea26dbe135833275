"""One digest for several cohorts. Each keeps its own ranking, as no judge saw two cohorts side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from incubator.report.digest import SIMULATED, Digest, cost_line, inert
from incubator.report.portfolio.summary import summarise
from incubator.report.text import counted, markdown
from incubator.schemas.run import RunRecord
from incubator.store import layout

COHORTS_IN_A_MESSAGE = 12
NOT_ONE_RANKING = "Each cohort was judged on its own brief, so scores compare only within a cohort."


@dataclass(frozen=True)
class CohortResult:
    label: str
    state: str
    """The name of its state in Prefect."""
    problem: str | None
    record: RunRecord | None


def cohorts_markdown(results: Sequence[CohortResult], *, links: bool = True) -> str:
    """The links hold for a file in the output folder."""
    title, opening = _opening(results)
    blocks = [f"# {title}", *map(markdown, opening)]
    for result in results:
        blocks.append(f"## {markdown(result.label)}: {markdown(result.state)}")
        if result.problem:
            blocks.append(markdown(result.problem))
        if record := result.record:
            heading, *places = summarise(record).paragraphs[0]
            ranks = (place.removeprefix("=").partition(". ") for place in places)
            listed = (f"{rank}. {markdown(text)}" for rank, _, text in ranks)
            blocks += [markdown(heading), "\n".join(listed), markdown(cost_line([record.manifest]))]
            if links and (record.folder / layout.REPORT).is_file():
                blocks.append(f"[Report]({quote(record.folder.name)}/{layout.REPORT})")
    return "\n\n".join(filter(None, blocks)) + "\n"


def cohorts_digest(results: Sequence[CohortResult], path: Path | None) -> Digest:
    """Plain text, short enough for one chat message. Cohorts in trouble come first."""
    ordered = sorted(results, key=lambda result: not result.problem)
    title, opening = _opening(results)
    paragraphs = ["\n".join(opening), *map(_in_brief, ordered[:COHORTS_IN_A_MESSAGE])]
    if more := ordered[COHORTS_IN_A_MESSAGE:]:
        paragraphs.append(f"And {counted(len(more), 'more cohort')}.")
    paragraphs.append(f"Digest: {path}" if path else "The digest file could not be written.")
    return Digest(title, "\n\n".join(paragraphs))


def _in_brief(result: CohortResult) -> str:
    lines = [f"{inert(result.label, 60)}: {result.state}"]
    if result.record:
        lines += [inert(leader, 160) for leader in summarise(result.record).paragraphs[0][1:2]]
    lines += [inert(result.problem, 160)] if result.problem else []
    return "\n".join(lines)


def _opening(results: Sequence[CohortResult]) -> tuple[str, list[str]]:
    """The title, and the lines under it."""
    manifests = [result.record.manifest for result in results if result.record]
    title = f"Incubator cohorts: {sum(not result.problem for result in results)} of {len(results)} complete"
    lines = [f"{NOT_ONE_RANKING} They are models' opinions, not forecasts.", cost_line(manifests)]
    if any(manifest.simulated for manifest in manifests):
        return f"[Simulated] {title}", [SIMULATED, *lines]
    return title, lines

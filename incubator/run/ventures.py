"""From stage 1's selections to the ventures that go on."""

from collections.abc import Mapping

from incubator.run import progress
from incubator.run.run import Run
from incubator.schemas.ideas import Idea, NearCompany, Selection
from incubator.schemas.ventures import Venture
from incubator.store import layout


def found_ventures(run: Run, selections: Mapping[str, Selection]) -> list[Venture]:
    """`selections` is by venture name. It is saved before any plan is paid for."""
    teams = [team for team in run.cast.teams if team.name in selections]
    run.save(layout.SELECTIONS, (selections[team.name] for team in teams))
    ids = {name: selection.selected_idea_id for name, selection in selections.items()}
    seats = [seat.model_copy(update={"idea_id": ids.get(seat.name)}) for seat in run.manifest.ventures]
    run.save_manifest(ventures=seats)
    for team in run.cast.teams:
        if team.name not in selections:
            progress.lost(run, team, "idea")
    ideas = [selections[team.name].refined_idea for team in teams]
    return [
        Venture(**dict(team), idea=idea, neighbours=_neighbours(run, team.name, idea))
        for team, idea in zip(teams, ideas, strict=True)
    ]


def _neighbours(run: Run, name: str, idea: Idea) -> list[NearCompany]:
    if not run.settings.companies_file:
        return []
    saved = run.folder.chosen("neighbours").get(idea.idea_id)
    if saved is None:
        saved = [near.model_dump() for near in run.recall.neighbours(idea)]
        run.choose("neighbours", {idea.idea_id: saved})
    neighbours = [NearCompany(**near) for near in saved]
    run.save(layout.neighbours(name), neighbours)
    return neighbours

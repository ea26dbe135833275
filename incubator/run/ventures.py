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


def take_up(run: Run) -> list[Venture]:
    """The one venture of `develop`, with the evidence that it had unless the run searches afresh."""
    origin, [team] = run.settings.origin, run.cast.teams
    assert origin
    selection = Selection(
        founder_provider=team.founder,
        selected_idea_id=origin.idea.idea_id,
        reasoning=f"Taken on from run {origin.run_id}.",
        refined_idea=origin.idea,
    )
    run.save(layout.IDEAS, [origin.idea])
    evidence = [] if run.settings.search else origin.evidence
    if evidence:
        run.save(layout.EVIDENCE, evidence)
    return [
        one.model_copy(update={"evidence": evidence}) for one in found_ventures(run, {team.name: selection})
    ]


def _neighbours(run: Run, name: str, idea: Idea) -> list[NearCompany]:
    if not run.settings.companies_file:
        return []
    [neighbours] = run.neighbours({idea.idea_id: (idea.title, idea.summary)}).values()
    run.save(layout.neighbours(name), neighbours)
    return neighbours

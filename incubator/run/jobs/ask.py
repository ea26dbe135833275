"""The job of `ask`."""

from collections.abc import Callable

from incubator.config.resolve import Setup
from incubator.money.estimate import CHARACTERS_PER_TOKEN, Planned
from incubator.report import answers
from incubator.run.jobs.base import Job
from incubator.run.run import Run
from incubator.schemas import steps
from incubator.schemas.questions import Answer, Question
from incubator.store import layout
from incubator.store.reading import read_inputs, read_records


class AskJob(Job):
    reports = answers
    estimate_note = "The low end has a terse reply and no thinking. The high end has a long one and thinking."

    def __init__(self, setup: Setup, notify: Callable[[str], None] = lambda _: None) -> None:
        super().__init__(setup, notify)
        self.question = setup.question or read_inputs(setup.folder / layout.QUESTION, Question)[0]

    def planned(self, *, high: bool) -> list[Planned]:
        characters = len(self.question.model_dump_json(include={"text", "known"}))
        return [(self.question.seat, steps.ANSWER, characters // CHARACTERS_PER_TOKEN)]

    def begin(self, run: Run) -> None:
        run.save(layout.QUESTION, [self.question])

    def rows(self, run: Run) -> list[str]:
        return []

    def rank(self, run: Run, answered: Answer | None = None) -> answers.AnswerRecord:
        """Saves the answer. Without one, an earlier attempt's stays."""
        kept = read_records(run.folder.path / layout.ANSWER, Answer)
        answer = answered or next(iter(kept), self.unanswered(run))
        run.save(layout.ANSWER, [answer])
        return answers.AnswerRecord(folder=run.folder.path, manifest=run.manifest, answer=answer)

    def unanswered(self, run: Run) -> Answer:
        return Answer(
            **self.question.model_dump(include={"subject_id", "name"}),
            **run.manifest.model_dump(include={"run_id", "simulated"}),
            question=self.question.text,
            asked_at=run.manifest.started_at,
            model=run.settings.provider(self.question.seat).model,
        )

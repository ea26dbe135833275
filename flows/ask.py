"""One question about a venture or a deal."""

from typing import Any

from prefect import State

from incubator.config.options import AskOptions
from incubator.deals.quotes import Quotable
from incubator.hosting.top_flow import Launch, final_state, top_flow
from incubator.run.closing import report
from incubator.run.jobs.ask import AskJob
from incubator.schemas import steps
from incubator.schemas.ideas import by_address
from incubator.schemas.questions import MOST_QUOTES, Answer
from incubator.tasks.briefing import checked, new_call
from incubator.tasks.call import one_call


@top_flow("incubator-ask", form=AskOptions)
def ask_flow(launch: Launch) -> State[Any]:
    """One model answers your question from all that is known. It changes no plan, score or verdict."""
    job = AskJob(launch.setup)
    question, known = job.question, Quotable(job.question.known)
    with launch.open_run(job) as run:

        def record(reply: dict[str, Any]) -> Answer:
            citations = [checked(cited, known) for cited in reply["citations"][:MOST_QUOTES]]
            return job.unanswered(run).model_copy(update={"answer": reply["answer"], "citations": citations})

        material = {"known": by_address(question.known), "question": question.text}
        answer = one_call(new_call(steps.ANSWER, question.seat, question.subject_id, material, record))
        report(run, job.rank(run, answer))
    return final_state(run)

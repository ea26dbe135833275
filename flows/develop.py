"""One venture again, from its last plan and the studio's feedback."""

from prefect import unmapped

from incubator.config.options import DevelopParameters
from incubator.flows.pipeline import carry
from incubator.hosting.stages import finished
from incubator.hosting.top_flow import top_flow
from incubator.run.run import current_run
from incubator.run.ventures import take_up
from incubator.schemas.settings import Settings
from incubator.schemas.ventures import Portfolio


@top_flow("incubator-develop", DevelopParameters)
def develop_flow(settings: Settings) -> Portfolio:
    """The founder answers each of your points, advisors review the new plan, and investors decide again."""
    ventures = take_up(current_run.get())
    return Portfolio(outcomes=finished(carry.map(ventures, unmapped(settings))))

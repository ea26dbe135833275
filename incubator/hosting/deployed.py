"""What every deployed flow does around its work, so that no way of ending goes unreported."""

import inspect
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from inspect import Parameter
from typing import Any, TypeVar

from prefect import Flow, get_client, get_run_logger
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.exceptions import CancelledRun, FailedRun
from prefect.states import Cancelled, Failed

from incubator.config.options import (
    Assignments,
    FileOrText,
    Option,
    PathLike,
    Paths,
    keyword,
    options_of,
    signed,
)
from incubator.errors import ConfigError
from incubator.hosting.importing import enter_working_directory
from incubator.hosting.notify import notify_for
from incubator.hosting.run_lock import holding_run_lock
from incubator.hosting.watching import is_cancelled
from incubator.report.digest import breakdown_digest, refusal_digest

T = TypeVar("T")

_FORM_TYPES: dict[object, object] = {
    PathLike: str,
    PathLike | None: str | None,
    Sequence[str] | None: list[str] | None,
    Sequence[str] | str | None: list[str] | None,
    Paths | None: list[str] | None,
    Assignments: list[str] | None,
    FileOrText: str | None,
    Mapping[str, Sequence[str]] | None: dict[str, list[str]] | None,
}
# A terminal shows these as FILE and RUN_DIR. A form shows a box, which looks as if it wanted the text.
_HINTS = {"FILE": " Give the path of a file, not its text.", "RUN_DIR": " The run's id will do."}


def _is_required(option: Option) -> bool:
    """An argument of the command, other than a list, which the config can give."""
    return option.flag == option.value and option.type != Paths | None


def in_form_words(refusal: str, form: Any) -> str:
    """A refusal with fields in place of flags, and no example. A command that is advised stays whole."""
    fields = {option.flag: option.name for option in options_of(form, in_form=True)}
    return re.sub(
        r"incubator \w+ [^`\n]*--[^`\n]*|(?<![\w/\\-])--[a-z][a-z-]*",
        lambda found: fields.get(found[0], found[0]),
        re.sub(r",? as in:? `?incubator .*", ".", refusal),
    )


def with_form(body: Callable[..., T], like: Callable[..., object], form: type) -> Callable[..., T]:
    """Prefect makes a deployment's form from a function's signature and docstring."""
    options = sorted(options_of(form, in_form=True), key=_is_required, reverse=True)
    types = [_FORM_TYPES.get(option.type, option.type) for option in options]
    defaults = {option.name: Parameter.empty for option in options if _is_required(option)}
    parameters = [
        # Text defaults to "", for which the form shows a box to type in.
        keyword(option.name, kind, defaults.get(option.name, "" if kind == str | None else option.default))
        for option, kind in zip(options, types, strict=True)
    ]
    signed(body, like, parameters)
    helps = "".join(f"    {each.name}: {each.help}{_HINTS.get(each.value, '')}\n" for each in options)
    body.__doc__ = f"{inspect.getdoc(like)}\n\nArgs:\n{helps}"
    return body


def this_flow_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context and context.flow_run
    return context.flow_run


def deployed(
    form: Callable[..., T], parameters: dict[str, Any], work: Callable[[T, FlowRun], State[Any]]
) -> State[Any]:
    flow_run = this_flow_run()
    if flow_run.deployment_id:
        for name in ("prefect.flow_runs", "prefect.engine"):
            logging.getLogger(name).addFilter(_is_news)
    try:
        enter_working_directory()
        if is_superseded(flow_run):
            return Cancelled(name="Skipped", message="A later scheduled run is due, and takes its place.")
        if flow_run.auto_scheduled:
            parameters = _scheduled_parameters(flow_run, parameters)
        with holding_run_lock(parameters["out"] or "out", flow_run.id):
            if flow_run.run_count > 1 and is_cancelled(flow_run.id):
                return Cancelled(message="It was cancelled before this attempt began.")
            return work(form(**{name: value for name, value in parameters.items() if value != ""}), flow_run)
    except ConfigError as error:
        refusal = in_form_words(str(error), form)
        get_run_logger().error(refusal)
        notify_for(flow_run, refusal_digest(refusal))
        return Failed(name="Refused", message=refusal)
    except Exception as error:
        cause = f"Unexpected {type(error).__name__}. Its log in Prefect has the details."
        notify_for(flow_run, breakdown_digest(flow_run.name, "failed", cause))
        raise


def _is_news(record: logging.LogRecord) -> bool:
    """Prefect follows a Partial, Refused or Cancelled ending with a traceback, as if it were a bug."""
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun | CancelledRun))


def deployed_flow(
    name: str, *, form: type[T]
) -> Callable[[Callable[[T, FlowRun], State[Any]]], Flow[..., State[Any]]]:
    """Makes a Prefect flow whose parameters are the fields of `form`. It makes no model call itself."""

    def decorate(work: Callable[[T, FlowRun], State[Any]]) -> Flow[..., State[Any]]:
        def body(**parameters: Any) -> State[Any]:
            return deployed(form, parameters, work)

        return Flow(with_form(body, work, form), name=name, persist_result=False, retries=0)

    return decorate


def _scheduled_parameters(run: FlowRun, given: dict[str, Any]) -> dict[str, Any]:
    """The UI saves a schedule with a null for each blank in its form, which hides the deployment's value."""
    assert run.deployment_id
    client = get_client(sync_client=True)
    own = client.read_deployment(run.deployment_id).parameters
    hidden = {name: own[name] for name, value in given.items() if value is None and name in own}
    if hidden:
        run.parameters |= hidden
        client.update_flow_run(run.id, parameters=run.parameters)
    return given | hidden | {"unattended": True}


def is_superseded(run: FlowRun) -> bool:
    """A worker that takes one run at a time would get through every missed night without a collision."""
    if not run.auto_scheduled or run.run_count > 1:
        return False
    due = {
        "id": {"not_any_": [run.id]},
        "deployment_id": {"any_": [run.deployment_id]},
        "state": {"type": {"any_": ["SCHEDULED"]}},
        "expected_start_time": {"after_": run.expected_start_time, "before_": datetime.now(UTC)},
    }
    later = get_client(sync_client=True).read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(due))
    return any(other.auto_scheduled and other.parameters == run.parameters for other in later)

"""What every deployed flow does around its work, so that no way of ending goes unreported."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from prefect import Flow, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Failed

from incubator.config.options import Assignments, FileOrText, PathLike, Paths, keyword, options_of, signed
from incubator.errors import ConfigError
from incubator.hosting.importing import enter_working_directory
from incubator.hosting.nightly import is_superseded, scheduled_parameters
from incubator.hosting.notify import notify_for
from incubator.hosting.run_lock import present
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


def with_form(body: Callable[..., T], like: Callable[..., object], form: type) -> Callable[..., T]:
    """Prefect makes a deployment's form from a function's signature and docstring."""
    options = options_of(form, in_form=True)
    types = [_FORM_TYPES.get(option.type, option.type) for option in options]
    parameters = [
        # Text defaults to "", for which the form shows a box to type in.
        keyword(option.name, kind, "" if kind == str | None else option.default)
        for option, kind in zip(options, types, strict=True)
    ]
    signed(body, like, parameters)
    helps = "".join(f"    {option.name}: {option.help}\n" for option in options)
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
    try:
        enter_working_directory()
        if is_superseded(flow_run):
            return Cancelled(name="Skipped", message="A later scheduled run is due, and takes its place.")
        if flow_run.auto_scheduled:
            parameters = scheduled_parameters(flow_run, parameters)
        with present(parameters["out"] or "out", flow_run.id):
            if flow_run.run_count > 1 and is_cancelled(flow_run.id):
                return Cancelled(message="It was cancelled before this attempt began.")
            return work(form(**{name: value for name, value in parameters.items() if value != ""}), flow_run)
    except ConfigError as error:
        get_run_logger().error(str(error))
        notify_for(flow_run, refusal_digest(str(error)))
        return Failed(name="Refused", message=str(error))
    except Exception as error:
        cause = f"Unexpected {type(error).__name__}. Its log in Prefect has the details."
        notify_for(flow_run, breakdown_digest(flow_run.name, "failed", cause))
        raise


def deployed_flow(
    name: str, *, form: type[T]
) -> Callable[[Callable[[T, FlowRun], State[Any]]], Flow[..., State[Any]]]:
    """Makes a Prefect flow whose parameters are the fields of `form`. It makes no model call itself."""

    def decorate(work: Callable[[T, FlowRun], State[Any]]) -> Flow[..., State[Any]]:
        def body(**parameters: Any) -> State[Any]:
            return deployed(form, parameters, work)

        return Flow(with_form(body, work, form), name=name, persist_result=False, retries=0)

    return decorate

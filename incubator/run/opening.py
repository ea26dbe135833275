"""From a caller's options to a run that is ready for its first call, or a refusal."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from incubator.calls.events import Events
from incubator.calls.preflight import preflight
from incubator.config.checks import check_options, with_runs_found
from incubator.config.env import load_env
from incubator.config.options import AskOptions, Common
from incubator.config.problems import refusal
from incubator.config.resolve import Setup, resolve_new
from incubator.config.resume import resolve_resume
from incubator.errors import ConfigError, LedgerError, ProviderDown
from incubator.money.estimate import COVERS, coverage, estimate, known_cost
from incubator.money.journal import Journal, this_month
from incubator.money.likely import by_step
from incubator.money.meter import dollars
from incubator.money.prices import Rates, is_on_this_machine, rates_of
from incubator.prompts.loader import load_all, prompts_version
from incubator.run.closing import report_broken_off
from incubator.run.jobs.base import Job
from incubator.run.run import Run, current_run
from incubator.run.signals import stop_on_signals
from incubator.schemas.run import FORMAT_VERSION, Manifest, ProgressEvent
from incubator.schemas.settings import Settings
from incubator.store import layout
from incubator.store.folder import RunFolder, folder_of_flow_run, has_answer, new_run_id
from incubator.store.reading import read_manifest

SLOW_TO_EMBED = 2_000
# The input and output that the first call of a run reserves, at the least.
ONE_CALL_TOKENS = (8_000, 1_500)


def resolve(options: Common, flow_run_id: str | None = None) -> Setup:
    """A Prefect run that has been here before is a retry, and resumes its own folder."""
    check_options(options)
    options = with_runs_found(options)
    overruled = [
        f"{name} has one value in .env and another in the environment, which wins." for name in load_env()
    ]
    if options.resume_dir:
        setup = resolve_resume(Path(options.resume_dir), options)
    elif flow_run_id and (folder := folder_of_flow_run(Path(options.out).expanduser(), flow_run_id)):
        setup = resolve_resume(
            folder, Common(unattended=options.unattended, skip_preflight=options.skip_preflight)
        )
    elif isinstance(options, AskOptions):
        from incubator.run.questions import resolve_question

        setup = resolve_question(options)
    else:
        setup = resolve_new(options)
    return replace(setup, notices=overruled + setup.notices, new_run_id=new_run_id(flow_run_id))


def load_libraries(settings: Settings) -> None:
    """The vendors' SDKs take seconds to import, which can pass while a server starts."""
    types = {seat.type for seat in settings.providers}
    if types & {"openai_responses", "openai_compatible_chat"}:
        import openai  # noqa: F401
    if "anthropic_messages" in types:
        import anthropic  # noqa: F401


@contextmanager
def open_run(
    job: Job, events: Events, *, before_preflight: Callable[[Run], None] = lambda _: None
) -> Iterator[Run]:
    """The block ends with `report`. If it does not get there, what exists is reported all the same."""
    setup = job.setup
    rates, finished = checked_rates(setup), _is_complete(setup.resume_dir)
    folder = RunFolder(setup.folder, simulated=setup.settings.simulated)
    with ExitStack() as leaving:
        leaving.callback(folder.release)
        try:
            run = Run(job, folder, _manifest(setup), rates, events)
            leaving.callback(current_run.reset, current_run.set(run))
            leaving.callback(run.ledger.close)
            leaving.callback(run.seats.close)
            leaving.enter_context(stop_on_signals(run))
            before_preflight(run)
            _prepare(run, rates, finished=finished)
        except BaseException:
            if not setup.resume_dir:
                folder.discard()
            raise
        try:
            with run.stopping_on_error():
                yield run
        finally:
            if not run.closing:
                report_broken_off(run)


def checked_rates(setup: Setup) -> dict[str, Rates | None]:
    """The run's rates. Only a server on this machine may lack a price, and only under the default budget."""
    settings = setup.settings
    rates, stated = rates_of(settings), settings.budget_is_explicit or settings.pipeline.monthly_budget
    problems = [
        f"{seat.name}: a budget needs a price, and {seat.model} has no known one. Add this line to its entry "
        f"in {settings.config_path or 'pipeline.yaml'}, with its own USD per million tokens "
        "(0 if it is free): price: {input: 3, output: 15}"
        for seat in settings.providers
        if rates[seat.name] is None and (stated or not is_on_this_machine(seat))
    ]
    if problems and not _is_complete(setup.resume_dir):
        raise refusal(problems)
    return rates


def _is_complete(folder: Path | None) -> bool:
    if folder is None or read_manifest(folder).status != "complete":
        return False
    paid = {e.call for e in Journal(folder / layout.SPEND).read() if e.usable and e.step != "preflight"}
    kept = any((folder / saved).is_dir() for saved in (layout.CALLS, layout.TRANSCRIPTS))
    if (paid and not kept) or not all(has_answer(folder, call) for call in paid):
        raise ConfigError(f"{folder} is complete and saved calls are gone from it, so it is left as it is.")
    return True


def with_local_models(setup: Setup, notify: Callable[[str], None]) -> Setup:
    """Downloads them, and stores what was really loaded, so that a resume gets the same."""
    wanted = dict.fromkeys(seat.model for seat in setup.settings.providers if seat.type == "local")
    if not wanted or _is_complete(setup.resume_dir):
        return setup
    from incubator.providers.local import prepare

    try:
        loaded = {model: prepare(model, notify) for model in wanted}
    except ProviderDown as error:
        raise ConfigError(str(error)) from None
    providers = [
        seat.model_copy(update={"model": loaded[seat.model].name}) if seat.type == "local" else seat
        for seat in setup.settings.providers
    ]
    settings = setup.settings.model_copy(update={"providers": providers})
    warnings = [model.warning for model in loaded.values() if model.warning]
    return replace(setup, settings=settings, warnings=warnings)


def _manifest(setup: Setup) -> Manifest:
    settings = setup.settings
    if setup.resume_dir:
        return read_manifest(setup.resume_dir).model_copy(
            update={"settings": settings, "format_version": FORMAT_VERSION}
        )
    return Manifest(
        incubator_version=version("ai-incubator"),
        prompts_version=prompts_version(),
        run_id=setup.new_run_id,
        simulated=settings.simulated,
        started_at=datetime.now(UTC),
        settings=settings,
    )


def _prepare(run: Run, rates: Mapping[str, Rates | None], *, finished: bool) -> None:
    settings = run.settings
    # A broken prompt file fails here, before a call is paid for.
    load_all()
    run.events.notice("Seated: " + ", ".join(f"{seat.name} ({seat.model})" for seat in settings.providers))
    if len(run.setup.companies.rows) > SLOW_TO_EMBED:
        run.events.notice(
            "Companies that are new to this output folder are embedded once, about 2,000 a minute."
        )
    if finished:
        run.was_complete = True
        run.warnings += run.manifest.warnings
        run.events.notice("This run is complete, so no call will be made.")
        for name in rates:
            run.gate.retire(name, "The run was complete, but a saved file is gone. Resume it again.")
    else:
        for warning in (*run.setup.warnings, *_standing_warnings(run, rates), *run.folder.chosen("caveats")):
            run.warn(warning)
        _refuse_a_used_up_month(run, rates)
        _warn_if_short(run, rates)
        run.job.begin(run)
        _refuse_if_unwritable(run)
        options = run.setup.options
        preflight(run, probe=not options.skip_preflight, unattended=options.unattended)
        if not run.setup.resume_dir:
            run.job.after_preflight(run)
        run.save_manifest(status="running", stop_reason=None, stopped_by=None, missing=[], finished_at=None)
        _refuse_if_unwritable(run)
    run.prepared = True
    run.recall.warm_up()
    names = run.job.rows(run)
    data = {"folder": str(run.folder.path), "ventures": names, "simulated": settings.simulated}
    run.events.emit(ProgressEvent(type="run_started", stage="setup", message=str(run.folder.path), data=data))


def _refuse_if_unwritable(run: Run) -> None:
    if run.unwritable:
        raise ConfigError(run.unwritable)


def _standing_warnings(run: Run, rates: Mapping[str, Rates | None]) -> Iterator[str]:
    if run.concurrency < run.settings.pipeline.concurrency:
        yield f"The limit on open files (ulimit -n) holds concurrency to {run.concurrency}."
    if unknown := [name for name, price in rates.items() if price is None]:
        yield (
            f"Cost unknown for {', '.join(unknown)}, on this machine. Set `price` in the config: "
            "0 if it is free, or what it costs if it passes calls on to a vendor."
        )
    for file in filter(None, (run.settings.ideas_file, run.settings.companies_file)):
        yield from (f"{Path(file.path).name}: {note}" for note in file.notes)


def _refuse_a_used_up_month(run: Run, rates: Mapping[str, Rates | None]) -> None:
    """A new run that cannot afford one call would leave an empty folder each night."""
    if run.settings.pipeline.monthly_budget and not run.setup.resume_dir:
        prices = [rates[seat.name] for seat in run.settings.providers]
        cheapest = min(price.worst_case(*ONE_CALL_TOKENS) if price else 0 for price in prices)
        if reason := run.ledger.why_unaffordable(cheapest):
            raise ConfigError(reason)


def _money_left(run: Run) -> tuple[float, str]:
    """The most that this whole run may cost, and which ceiling says so."""
    pipeline = run.settings.pipeline
    if pipeline.monthly_budget:
        try:
            left = pipeline.monthly_budget - run.ledger.others_spent(this_month())
        except LedgerError as error:
            raise ConfigError(f"monthly_budget needs the ledger. {error}") from None
        if left < pipeline.budget:
            return left, f"The {dollars(max(left, 0))} left of the monthly budget"
    return pipeline.budget, f"The budget of {dollars(pipeline.budget)}"


def _warn_if_short(run: Run, rates: Mapping[str, Rates | None]) -> None:
    calls = [list(run.job.planned(high=end)) for end in (False, True)]
    low, high = (estimate(run.settings, calls[end], rates, high=end) for end in (False, True))
    planned = run.manifest.planned if run.setup.resume_dir else by_step(*calls)
    run.manifest = run.manifest.model_copy(update={"estimate_usd": known_cost(high), "planned": planned})
    usd, ceiling = _money_left(run)
    if (verdict := coverage(max(usd, 0), low, high)) != COVERS:
        run.warn(
            f"{ceiling} {verdict} this run, estimated at {dollars(known_cost(low))} to "
            f"{dollars(known_cost(high))}. If it runs out, the run stops as partial and can be resumed."
        )

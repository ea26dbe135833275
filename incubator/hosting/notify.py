"""Sends the morning digest. A failed notification never fails the run."""

import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from prefect import get_run_logger
from prefect.blocks.core import Block
from prefect.client.schemas.objects import FlowRun

from incubator.config.env import load_env
from incubator.config.file import find_config, read_config
from incubator.errors import ConfigError
from incubator.report.digest import Digest, notify_url, send_to_url

BLOCK_TIMEOUT_SECONDS = 60
# On the runs that a cohorts run starts. Its one digest speaks for them.
COHORT_TAG = "cohort"


def notify(digest: Callable[[], Digest], block: str | None) -> list[str]:
    """Gives what went wrong. The digest is only composed if someone is listening."""
    url = notify_url()
    if not (url or block):
        return []
    message = digest()
    problems = [send_to_url(url, message) if url else None, _send_to_block(block, message) if block else None]
    return [problem for problem in problems if problem]


def notify_for(flow_run: FlowRun, digest: Digest) -> None:
    """Sends the digest of a flow run that has no settings to go by. What went wrong goes to the log."""
    if not is_cohort(flow_run):
        for problem in notify(lambda: digest, _configured_block(flow_run)):
            get_run_logger().warning(problem)


def is_cohort(flow_run: FlowRun) -> bool:
    return COHORT_TAG in flow_run.tags and flow_run.parent_task_run_id is not None


def _configured_block(flow_run: FlowRun) -> str | None:
    """The config's `notify_block`. This also loads `.env`, which may hold the URL."""
    with suppress(ConfigError):
        load_env()
    with suppress(ConfigError):
        return read_config(find_config(flow_run.parameters.get("config") or None)).pipeline.notify_block
    return None


def _send_to_block(name: str, digest: Digest) -> str | None:
    outcome: list[str | None] = []

    def send() -> None:
        try:
            block: Any = Block.load(name)
            # Without this, a block such as Slack's returns as usual after a failed send.
            with block.raise_on_failure():
                block.notify(digest.body, subject=digest.title)
            outcome.append(None)
        except Exception as error:
            # The error's own text may hold the block's webhook address.
            outcome.append(type(error).__name__)

    sender = threading.Thread(target=copy_context().run, args=(send,), daemon=True)
    sender.start()
    sender.join(BLOCK_TIMEOUT_SECONDS)
    cause = outcome[0] if outcome else "no answer"
    return cause and (
        f"The digest was not sent through the block {name!r} ({cause}). "
        "Check that this Prefect server has it, under a name such as slack-webhook/morning."
    )

"""A local model whose replies are kept, so that a measurement that was stopped goes on where it was."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel

from incubator.prompts.loader import Prompt
from incubator.providers import connect
from incubator.providers.base import Request
from incubator.providers.reader import read_reply
from incubator.schemas.settings import ProviderConfig


class Asker(Protocol):
    def __call__(self, step: str, prompt: Prompt, reply: type[BaseModel], seat: str = "") -> dict[str, Any]:
        """The same prompt gets another reply from another `seat`."""


@contextmanager
def local_model(model: str, replies: Path) -> Iterator[Asker]:
    folder = replies / Path(model).name
    folder.mkdir(parents=True, exist_ok=True)

    def ask(step: str, prompt: Prompt, reply: type[BaseModel], seat: str = "") -> dict[str, Any]:
        key = hashlib.sha256(f"{seat}{prompt.system}{prompt.user}".encode()).hexdigest()[:16]
        saved = folder / f"{key}.json"
        if not saved.exists():
            request = Request(key, step, prompt.system, prompt.user, reply, 8000)
            saved.write_text(adapter.send(request).text, encoding="utf-8")
        return read_reply(saved.read_text(encoding="utf-8"), reply).model_dump()

    with closing(connect(ProviderConfig(name="local", type="local", model=model), timeout=600)) as adapter:
        yield ask

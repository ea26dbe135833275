"""What goes into the next screen: dropped files, and the fund's thesis and criteria."""

import hashlib
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import yaml
from fastapi import APIRouter, Form, Request, Response
from starlette.concurrency import run_in_threadpool

from incubator.config.criteria import read_criteria
from incubator.config.fund import TYPED
from incubator.config.options import ScreenOptions
from incubator.deals.reading import read_deals
from incubator.errors import ConfigError
from incubator.intake.decks import limits
from incubator.intake.decks.finding import is_deck, is_packed
from incubator.intake.decks.packed import safe_name
from incubator.intake.grid import MAX_BYTES
from incubator.intake.text import MAX_THESIS_CHARACTERS, size_in_words
from incubator.report.text import file_name
from incubator.schemas.deals import USUAL_CRITERIA
from incubator.store.files import make_private, move, remove, write_whole
from incubator.store.uploads import UPLOADS, uploads_in
from incubator.web.starting import Typed, offer
from incubator.web.workspace import Here, go_to, page

router = APIRouter(prefix="/deals")


@router.post("/uploads", status_code=204)
async def upload(here: Here, request: Request, name: str) -> None:
    """The body is the file. A form's parser would take all of it before any limit was applied."""
    make_private(here.out / UPLOADS)
    with TemporaryDirectory(prefix=".", dir=here.out / UPLOADS, ignore_cleanup_errors=True) as drafts:
        draft = Path(drafts, safe_name(file_name(name).lstrip(".~")))
        is_list = not (is_deck(draft) or is_packed(draft))
        most, digest = MAX_BYTES["ideas"] if is_list else limits.MAX_BYTES, hashlib.sha256()
        with draft.open("wb") as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > most:
                    raise ConfigError(f"{draft.name} is over the limit of {size_in_words(most)}.")
                file.write(chunk)
                digest.update(chunk)
        await run_in_threadpool(_check, draft)
        # An export replaces its namesake. Two companies may each send a "deck.pdf".
        key = hashlib.sha256(draft.name.casefold().encode()) if is_list else digest
        folder = here.out / UPLOADS / key.hexdigest()[:16]
        make_private(folder)
        move(draft, next(folder.glob("[!.]*"), folder / draft.name))


def _check(draft: Path) -> None:
    try:
        deals = read_deals([draft], {}).deals
        if all(deal.unread for deal in deals):
            raise ConfigError(deals[0].unread)
    except ConfigError as error:
        raise ConfigError(str(error).replace(str(draft), draft.name)) from None


@router.post("/uploads/remove")
def remove_upload(here: Here, key: Typed) -> Response:
    for path in uploads_in(here.out):
        if path.parent.name == key:
            shutil.rmtree(path.parent)
    return go_to("/deals#next")


@router.post("/screen")
def price(here: Here) -> Response:
    return offer(here, "A screen of your deals", ScreenOptions)


@router.get("/criteria")
def criteria_form(here: Here) -> Response:
    thesis, criteria = (here.out / file for file in TYPED.values())
    return page(
        "criteria.html",
        thesis=thesis.read_text(encoding="utf-8") if thesis.exists() else "",
        criteria=read_criteria(criteria if criteria.exists() else None, has_thesis=True),
        usual=USUAL_CRITERIA,
        longest=MAX_THESIS_CHARACTERS,
    )


@router.post("/criteria")
def save_criteria(
    here: Here,
    weight: Annotated[list[float], Form(min_length=len(USUAL_CRITERIA), max_length=len(USUAL_CRITERIA))],
    thesis: Annotated[str, Form(max_length=MAX_THESIS_CHARACTERS)] = "",
    must: Typed = "",
    exclude: Typed = "",
) -> Response:
    weights = dict(zip(USUAL_CRITERIA, weight, strict=True))
    is_usual = all(weights[name] == line.weight for name, line in USUAL_CRITERIA.items())
    if not thesis.strip():
        del weights["thesis_fit"]
    parts = {"must": _rules(must), "exclude": _rules(exclude), "scorecard": {} if is_usual else weights}
    criteria = yaml.safe_dump(parts, allow_unicode=True, sort_keys=False) if any(parts.values()) else ""
    with TemporaryDirectory() as drafts:
        write_whole(draft := Path(drafts, "criteria"), criteria)
        try:
            read_criteria(draft, has_thesis=True)
        except ConfigError as error:
            raise ConfigError(re.sub(rf"{re.escape(str(draft))}(, line \d+)?: ", "", str(error))) from None
    for file, text in zip(TYPED.values(), (thesis.replace("\r\n", "\n").strip(), criteria), strict=True):
        write_whole(here.out / file, text) if text else remove(here.out / file)
    return go_to("/deals#next")


def _rules(typed: str) -> dict[str, str]:
    """A rule is named by its first words, with a number if another opens the same way."""
    rules: dict[str, str] = {}
    for number, line in enumerate(filter(None, map(str.strip, typed.splitlines())), 1):
        words = "_".join(re.findall(r"[^\W_]+", line))
        name = words if len(words) <= 36 else words[:37].rsplit("_", 1)[0][:36]
        rules[f"{name}_{number}" if name in rules else name] = line
    return rules

"""Makes a command's flags from the options, and reads them back."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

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

_ASSIGNMENT = re.compile(r"[^-=\s][^=\s]*=.*")
_ROLES = Mapping[str, Sequence[str]] | None
_TYPES: dict[object, object] = {
    PathLike: Path,
    PathLike | None: Path | None,
    Sequence[str] | None: list[str] | None,
    Sequence[str] | str | None: list[str] | None,
    Paths | None: list[Path] | None,
    _ROLES: list[str] | None,
    Assignments: list[str] | None,
    FileOrText: list[str] | None,
}
# A second one would silently take the first one's place, so each is read as a list and then counted.
_ONE_FILE = ("ideas", "thesis", "companies", "criteria", "brief", "feedback")


def with_flags_of(kind: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The command gets the options as its first argument, and may have flags of its own after it."""
    options = options_of(kind)

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def call(context: typer.Context, **flags: Any) -> None:
            _refuse_strays(context)
            command(kind(**{each.name: _value(each, flags.pop(each.name)) for each in options}), **flags)

        _, *own = inspect.signature(command).parameters.values()
        parameters = [
            inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context),
            *map(_parameter, options),
            *(each.replace(kind=each.KEYWORD_ONLY) for each in own),
        ]
        signed(call, command, parameters)
        return call

    return decorate


def switch(panel: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


def gather_roles(arguments: list[str]) -> list[str]:
    """Lets one --roles take several assignments, which the option parser cannot do by itself."""
    gathered: list[str] = []
    for argument in arguments:
        follows_one = gathered[-2:-1] == ["--roles"] or (gathered and gathered[-1].startswith("--roles="))
        gathered += ["--roles", argument] if follows_one and _ASSIGNMENT.fullmatch(argument) else [argument]
    return gathered


def _parameter(option: Option) -> inspect.Parameter:
    is_one_path = option.name in _ONE_FILE and option.type != FileOrText
    kind = list[Path] | None if is_one_path else _TYPES.get(option.type, option.type)
    if option.flag == option.value:
        argument = typer.Argument(help=option.help, metavar=option.value, show_default=False, readable=False)
        return keyword(option.name, Annotated[kind, argument], option.default)
    flag = typer.Option(
        f"{option.flag}/--no-{option.flag[2:]}" if kind == bool | None else option.flag,
        help=option.help,
        metavar=option.value,
        # Typer's own message for a bad number repeats it, and it may be a key in the wrong place.
        parser={"N": _whole_number, "USD": _amount, "SECONDS": _amount}.get(option.value),
        rich_help_panel=option.panel,
        show_default=False,
    )
    return keyword(option.name, Annotated[kind, flag], option.default)


def _value(option: Option, given: Any) -> object:
    if option.name in _ONE_FILE and given:
        if len(set(given)) > 1:
            raise ConfigError(
                f"{option.flag} takes one file, and was given {len(given)}. Merge them into one."
            )
        return given[0]
    return _roles(given) if option.type == _ROLES else given


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise typer.BadParameter("must be a whole number, such as 4.") from None


def _amount(text: str) -> float:
    try:
        return float(text.strip().removeprefix("$"))
    except ValueError:
        raise typer.BadParameter("must be a number, such as 25 or 12.5, with no comma.") from None


def _roles(assignments: list[str] | None) -> dict[str, list[str]] | None:
    roles: dict[str, list[str]] = {}
    for assignment in (part for text in assignments or [] for part in re.split(r"\s+(?=\w+=)", text.strip())):
        role, _, names = assignment.partition("=")
        if not names.strip(", "):
            raise ConfigError("--roles: name a role and its providers, as in founders=openai,gemini.")
        roles.setdefault(role.strip().lower(), []).extend(
            name.strip() for name in names.split(",") if name.strip()
        )
    return roles or None


def _refuse_strays(context: typer.Context) -> None:
    """With an empty shell variable, `--sector-focus $S --estimate-cost` would start a paid run."""
    known = {name for param in context.command.params for name in (*param.opts, *param.secondary_opts)}
    known = {name for name in known if name.startswith("-")}
    for param in context.command.params:
        given = context.params.get(param.name or "")
        for value in given if isinstance(given, list | tuple) else [given]:
            if (taken := str(value).partition("=")[0]) in known:
                raise ConfigError(f"{param.opts[0]} needs a value, but {taken} follows it. Add the value.")
    if context.args:
        from incubator.config.document import shown

        raise ConfigError(
            f"{shown(context.args[0])} belongs to no flag. Put quotes around text that has spaces, "
            "and name a file after its flag, as in --ideas FILE."
        )

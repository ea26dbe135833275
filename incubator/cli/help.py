"""Typer's commands, but with no `<bool>` after a switch, and with no empty path."""

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

from incubator.config.checks import checked_path


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """As a `Path`, an empty shell variable would be the working folder."""
        typed = self.make_parser(ctx).parse_args(list(args))[0]
        for param in self.params:
            given = typed.get(param.name or "")
            if str(param.metavar).endswith(("FILE", "DIR", "PATH...")):
                for path in given if isinstance(given, list | tuple) else [given]:
                    if isinstance(path, str) and not path.strip():
                        checked_path(param.opts[0], path)
        return super().parse_args(ctx, args)

    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


def _with_bare_switches(params: list[Any]) -> list[Any]:
    for param in params:
        if isinstance(param, TyperOption) and param.is_flag:
            param.metavar = ""
    return params

"""Who founds, advises and invests."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches

from incubator.config.document import shown, snake_case
from incubator.config.file import ConfigFile, RolesSection
from incubator.config.problems import dotted, refusal, suggestion, validated
from incubator.errors import ConfigError
from incubator.schemas.settings import DEFAULT_ADVISOR_ROLES, Roles


def read_roles(given: Mapping[str, Sequence[str]] | None) -> dict[str, list[str]]:
    section = validated(RolesSection, given or {}, lambda place: f"--roles {dotted(place)}".strip())
    return section.model_dump(exclude_none=True)


def assign_roles(
    names: Sequence[str], given: Mapping[str, Sequence[str]], where: Callable[[str], str], *, founding: bool
) -> Roles:
    """A role left out goes to everyone. `where` says in which place a role was given."""
    seated = {name.lower(): name for name in names}
    held = {
        role: list(dict.fromkeys(seated.get(name.lower(), name) for name in given.get(role, names)))
        for role in Roles.model_fields
    }
    problems = [
        f"{where(role)}: {shown(name)} is not a provider. {suggestion(name, names)}"
        for role, holders in held.items()
        for name in holders
        if name not in names
    ]
    problems += [
        f"{where(role)}: the founder {founder} would have no {role[:-1]}, since nobody judges their own "
        f"work. Add another provider to {role}."
        for role in ("advisors", "investors")
        for founder in held["founders"]
        if founding and held[role] == [founder] and founder in names
    ]
    if problems:
        raise refusal(problems)
    return Roles(**held)


def checked_advisor_roles(file: ConfigFile) -> list[str]:
    """Any title is allowed, but a near miss of a built-in one would silently lose its brief."""
    roles = []
    for title in file.advisor_roles or DEFAULT_ADVISOR_ROLES:
        spelled = snake_case(title)
        # About one letter's slip. Any looser, and "ethical advisor" is taken for "technical advisor".
        nearest = get_close_matches(spelled, DEFAULT_ADVISOR_ROLES, n=1, cutoff=0.93)
        if nearest and nearest[0] != spelled:
            raise ConfigError(
                f"{file.where('advisor_roles')}: {title} is not a built-in role. Did you mean {nearest[0]!r}?"
            )
        roles.append(nearest[0] if nearest else title)
    return roles

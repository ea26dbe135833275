"""Who founds, advises and invests."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from incubator.config.file import RolesSection
from incubator.config.problems import dotted, refusal, suggestion, validated
from incubator.errors import ConfigError
from incubator.schemas.settings import DEFAULT_ADVISOR_ROLES, Roles


def read_roles(given: Mapping[str, Sequence[str]] | None) -> dict[str, list[str]]:
    section = validated(RolesSection, given or {}, lambda place: f"--roles {dotted(place)}".strip())
    return section.model_dump(exclude_none=True)


def assign_roles(names: Sequence[str], given: Mapping[str, Sequence[str]]) -> Roles:
    """A role left out goes to everyone."""
    held = {role: list(dict.fromkeys(given.get(role, names))) for role in Roles.model_fields}
    problems = [
        f"roles.{role}: {name!r} is not a provider. {suggestion(name, names)}"
        for role, holders in held.items()
        for name in holders
        if name not in names
    ]
    problems += [
        f"roles.{role}: founder {founder!r} would have no {role[:-1]}, since nobody judges their own work. "
        f"Add another provider to {role}."
        for role in ("advisors", "investors")
        for founder in held["founders"]
        if held[role] == [founder]
    ]
    if problems:
        raise refusal(problems)
    return Roles(**held)


def checked_advisor_roles(roles: list[str] | None) -> list[str]:
    """Any title is allowed, but a near miss of a built-in one would silently lose its brief."""
    for role in roles or []:
        nearest = get_close_matches(role.lower(), DEFAULT_ADVISOR_ROLES, n=1, cutoff=0.85)
        if nearest and nearest[0] != role:
            raise ConfigError(f"advisor_roles: {role!r} is not a built-in role. Did you mean {nearest[0]!r}?")
    return roles or DEFAULT_ADVISOR_ROLES

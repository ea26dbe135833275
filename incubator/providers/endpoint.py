"""Where a hosted provider's calls go, and with which key. No SDK gets to choose either."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import httpx2

from incubator.errors import ProviderDown
from incubator.providers.vendors import FOUNDRY_HOSTS, VENDOR_OF_TYPE, address_of, read_key, read_variable
from incubator.schemas.settings import ProviderConfig

DUMMY_KEY = "no-key"

# The SDKs add headers from OPENAI_* and ANTHROPIC_* variables to a request for any host.
_HARMLESS_HEADERS = ("host", "accept", "content-type", "content-length", "anthropic-version", "user-agent")
# People often paste the address of the call itself. The SDKs add these parts.
_OPENAI_CALL_PATH = re.compile(r"(/chat/completions|/responses)?/*$")
_ANTHROPIC_CALL_PATH = re.compile(r"(/v1(/messages)?)?/*$")


@dataclass(frozen=True)
class Endpoint:
    base_url: str = field(repr=False)
    """Without the password or query, which the SDKs would log."""
    host: str
    key_variable: str | None
    is_vendor_account: bool
    """The account that the SDK's own variables, such as OPENAI_ORG_ID, are meant for."""
    workspace: str
    """Anthropic's id for the workspace that pays, or empty."""
    key_headers: dict[str, str] = field(repr=False)
    query: str = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def sign(self, request: httpx2.Request) -> httpx2.Request:
        """A copy of a request with this endpoint's secrets, and no other account's."""
        headers = {
            name: value
            for name, value in request.headers.items()
            if name in _HARMLESS_HEADERS or (self.is_vendor_account and name != "x-api-key")
        }
        return httpx2.Request(
            request.method,
            request.url.copy_with(query=self.query.encode()) if self.query else request.url,
            headers=headers | self.key_headers,
            stream=request.stream,
        )

    def scrub(self, text: str, shortest: int = 4) -> str:
        """The text without secrets. One below `shortest` is a placeholder that plain words would match."""
        for secret in self.secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "[hidden]")
        return text


def resolve(config: ProviderConfig) -> Endpoint:
    """A provider's endpoint, from its config and the environment. Raises ProviderDown, naming the fix."""
    vendor = VENDOR_OF_TYPE.get(config.type)
    url, source, key_variable = address_of(config)
    if not url:
        raise ProviderDown(
            f"{source} is empty or unset. Set it to the server's address, "
            "in the environment or in .env, or give this provider a base_url."
        )
    parts = _split(url, source)
    key = read_key(key_variable) if key_variable else DUMMY_KEY
    key_headers = {"authorization": f"Bearer {key}"}
    # Foundry takes a bearer for an Entra token.
    if config.type == "anthropic_messages" and (parts.hostname or "").endswith(FOUNDRY_HOSTS):
        key_headers = {"x-api-key": key, "api-key": key}
    secrets = [key, *(value for _, value in parse_qsl(parts.query)), parts.query]
    if parts.username is not None:
        if key_variable:
            raise ProviderDown(
                f"{source} holds a user name and {key_variable} holds a key, but a request can carry "
                "only one of them. Remove the user name from the address, or remove api_key_env."
            )
        user, password = unquote(parts.username), unquote(parts.password or "")
        login = base64.b64encode(f"{user}:{password}".encode(errors="replace")).decode()
        key_headers = {"authorization": f"Basic {login}"}
        secrets += [login, password or user]

    call_path = _ANTHROPIC_CALL_PATH if config.type == "anthropic_messages" else _OPENAI_CALL_PATH
    is_vendor_account = (
        vendor is not None
        and key_variable == vendor.key_variable
        and (source == vendor.url_variable or parts.hostname == vendor.host)
    )
    return Endpoint(
        base_url=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{call_path.sub('', parts.path)}",
        host=parts.hostname or "",
        key_variable=key_variable,
        is_vendor_account=is_vendor_account,
        workspace=read_variable("ANTHROPIC_WORKSPACE_ID") if is_vendor_account else "",
        key_headers=key_headers,
        query=parts.query,
        secrets=tuple(sorted(secrets, key=len, reverse=True)),
    )


def _split(url: str, source: str | None) -> SplitResult:
    try:
        parts, host = urlsplit(url), httpx2.URL(url).raw_host
        well_formed = parts.scheme in ("http", "https") and parts.port != 0 and parts.query.isascii()
        if well_formed and host.decode().encode("idna") and " " not in url:
            return parts
    except (ValueError, httpx2.InvalidURL):
        pass
    # The value is not shown: it may hold a password, or be a key in the wrong variable.
    raise ProviderDown(f"{source} is not a web address. Set it to one such as https://example.com/v1.")

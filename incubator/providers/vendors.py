"""The vendors' addresses, and which address and key variable a provider's settings choose."""

import ipaddress
import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from incubator.errors import ProviderDown
from incubator.schemas.settings import ProviderConfig

# What comes along when a value is pasted.
_STRAY = " \t\r\n\"'`\u00a0\u200b\ufeff\u2018\u2019\u201c\u201d"


class Vendor(NamedTuple):
    name: str
    url: str

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def key_variable(self) -> str:
        return f"{self.name.upper()}_API_KEY"

    @property
    def url_variable(self) -> str:
        return f"{self.name.upper()}_BASE_URL"


OPENAI = Vendor("openai", "https://api.openai.com/v1")
ANTHROPIC = Vendor("anthropic", "https://api.anthropic.com")
DEEPSEEK = Vendor("deepseek", "https://api.deepseek.com")
GEMINI = Vendor("gemini", "https://generativelanguage.googleapis.com/v1beta/openai/")
OPENROUTER = Vendor("openrouter", "https://openrouter.ai/api/v1")
AZURE_HOSTS = ".openai.azure.com"
FOUNDRY_HOSTS = ".services.ai.azure.com"
VENDOR_OF_TYPE = {"openai_responses": OPENAI, "anthropic_messages": ANTHROPIC}


class Address(NamedTuple):
    url: str
    """Empty if the settings lead nowhere."""
    source: str | None
    """The variable or setting that a message about the address should name."""
    key_variable: str | None


def address_of(config: ProviderConfig) -> Address:
    """Where a provider's calls go. Only the vendor's own key follows the vendor's address variable."""
    if url := read_variable(config.base_url_env):
        return Address(url, config.base_url_env, config.api_key_env)
    if config.base_url:
        return Address(config.base_url, "base_url", config.api_key_env)
    vendor = VENDOR_OF_TYPE.get(config.type)
    # A key that was meant for a gateway must not fall through to the vendor.
    if not vendor or (
        config.base_url_env not in (None, vendor.url_variable) and config.api_key_env != vendor.key_variable
    ):
        return Address("", config.base_url_env, config.api_key_env)
    if config.api_key_env in (None, vendor.key_variable):
        url = read_variable(vendor.url_variable) or vendor.url
        return Address(url, vendor.url_variable, vendor.key_variable)
    return Address(vendor.url, "base_url", config.api_key_env)


def is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    # Servers often print 0.0.0.0 as their address.
    return address.is_loopback or address.is_unspecified


def read_variable(variable: str | None) -> str:
    return os.environ.get(variable, "").strip(_STRAY) if variable else ""


def read_key(variable: str) -> str:
    key = read_variable(variable).removeprefix("Bearer ")
    if not key:
        raise ProviderDown(
            f"{variable} is empty or unset. Set it to this provider's API key, in the environment or in .env."
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise ProviderDown(
            f"{variable} holds a space, a line break or another character that no API key has. "
            "Copy the key again, by itself."
        )
    return key

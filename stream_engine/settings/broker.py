"""Where and how to publish."""

import os
import re
from typing import Annotated
from urllib.parse import unquote, urlsplit

from stream_drivers.errors import UserError
from stream_engine.messages.base import doc
from stream_engine.settings.base import Group

USERNAME_VARIABLE = "STREAM_ENGINE_BROKER_USERNAME"
PASSWORD_VARIABLE = "STREAM_ENGINE_BROKER_PASSWORD"
_PORTS = {"mqtt": 1883, "mqtts": 8883}


class BadBroker(UserError, ValueError):
    """A mistake in these settings, whether they come from a file or from the command line."""


class BrokerSettings(Group, frozen=True):
    """The MQTT broker."""

    url: Annotated[str, doc("`mqtt://host:1883`, or `mqtts://host:8883` for verified TLS")]
    prefix: Annotated[str, doc("The start of every topic")] = "stream-engine"
    username: Annotated[str | None, doc(f"Or in the URL, or in `{USERNAME_VARIABLE}`")] = None
    password: Annotated[str | None, doc(f"Or in the URL, or in `{PASSWORD_VARIABLE}`")] = None
    ca_file: Annotated[str | None, doc("The authority to trust, in place of the system's")] = None
    cert_file: Annotated[str | None, doc("A client certificate, if the broker wants one")] = None
    key_file: Annotated[str | None, doc("Its key, unless `cert_file` holds it")] = None
    client_id: Annotated[str | None, doc("This gateway's own name; made up if not given")] = None
    commands: Annotated[bool, doc("Obey `<prefix>/<athlete>/command`; needs MQTT 5")] = False
    home_assistant: Annotated[
        bool | None, doc("Announce the athletes to Home Assistant; if not given, only `run` does")
    ] = None
    discovery_prefix: Annotated[str, doc("Where Home Assistant looks")] = "homeassistant"

    def __post_init__(self) -> None:
        _check_url(self.url)
        _check_topic("prefix", self.prefix)
        _check_topic("discovery_prefix", self.discovery_prefix)
        if self.client_id is not None and not re.fullmatch(r"[\w-]{1,64}", self.client_id, re.A):
            raise BadBroker("`client_id` must be 1 to 64 letters, digits, `-` or `_`")
        if not self.tls and (self.ca_file or self.cert_file):
            raise BadBroker("`ca_file` and `cert_file` need a broker URL that starts with mqtts://")
        if self.key_file and not self.cert_file:
            raise BadBroker("`key_file` needs a `cert_file`")

    def __repr__(self) -> str:
        return f"BrokerSettings(url={self.address!r}, prefix={self.prefix!r})"

    @property
    def tls(self) -> bool:
        return urlsplit(self.url).scheme == "mqtts"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def port(self) -> int:
        parts = urlsplit(self.url)
        return parts.port or _PORTS[parts.scheme]

    @property
    def address(self) -> str:
        """The URL without its user name and password: the form to show and to log."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{urlsplit(self.url).scheme}://{host}:{self.port}"

    def gateway_topic(self, client_id: str, leaf: str) -> str:
        """Four levels, so that `<prefix>/+/+` is messages alone. No athlete's ID starts with _."""
        return f"{self.prefix}/_gateways/{client_id}/{leaf}"

    def credentials(self) -> tuple[str | None, str | None]:
        """The user name and the password: from the URL, these settings or the environment."""
        parts = urlsplit(self.url)
        return (
            unquote(parts.username or "") or self.username or os.getenv(USERNAME_VARIABLE) or None,
            unquote(parts.password or "") or self.password or os.getenv(PASSWORD_VARIABLE) or None,
        )


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        host = re.fullmatch(rb"[\w.:%-]+", (parts.hostname or "").encode("idna"))
        valid = parts.scheme in _PORTS and host is not None and parts.port != 0
        valid = valid and parts.path in ("", "/") and not parts.query and not parts.fragment
    except ValueError:
        valid = False
    if not valid:  # the URL is not repeated: it may hold a password
        hint = "; in a password, write / ? # as %2F %3F %23" if "@" in url else ""
        raise BadBroker(f"the broker's URL must be mqtt://HOST[:PORT] or mqtts://HOST[:PORT]{hint}")


def _check_topic(key: str, topic: str) -> None:
    plain = topic.isprintable() and not re.search(r"^\$|[+#]", topic)
    if not (plain and all(topic.split("/")) and len(topic) <= 200):
        raise BadBroker(
            f"`{key}` must be a topic such as `club/spin`, of at most 200 characters, "
            "with no +, #, leading $ or empty level"
        )

"""The whole configuration, and how it is found and read."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, TypeVar

import platformdirs
from msgspec import Meta, convert, field, structs

from stream_drivers.errors import UserError
from stream_engine.messages.base import doc
from stream_engine.settings.athlete import AthleteSettings, SensorSettings
from stream_engine.settings.base import Group
from stream_engine.settings.broker import BrokerSettings
from stream_engine.settings.dashboard import DashboardSettings

G = TypeVar("G", bound=Group)


def default_path() -> Path:
    return platformdirs.user_config_path("stream-engine") / "config.yaml"


def check_athlete_id(athlete: str) -> str:
    """An ID names a folder and a topic level, so it is kept to what is safe in both."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", athlete):
        raise UserError(
            f"{athlete!r} cannot be an athlete's ID: use up to 64 of a-z, 0-9, - and _, "
            "and put the full name under `name` in the config"
        )
    return athlete


class Config(Group, frozen=True):
    """The top level of the file."""

    athletes: Annotated[dict[str, AthleteSettings], doc("Each athlete, by ID")] = field(
        default_factory=dict
    )
    shared_sensors: Annotated[
        tuple[SensorSettings, ...], doc("A club's bikes: nobody's until given to a rider")
    ] = ()
    broker: Annotated[str | BrokerSettings | None, doc("A URL, or the keys below")] = None
    dashboard: DashboardSettings = DashboardSettings()
    data_dir: Annotated[str | None, doc("Recordings and models; the user's data folder")] = None
    export_dir: Annotated[str | None, doc("Gets a FIT file of each finished session")] = None
    idle_limit_s: Annotated[
        int, Meta(ge=10, le=86400), doc("A session ends after this long with nobody there")
    ] = 1200
    retention_days: Annotated[
        Annotated[float, Meta(ge=1)] | None, doc("Delete older recordings; what was learned stays")
    ] = None

    def __post_init__(self) -> None:
        try:
            ids = [check_athlete_id(athlete).lower() for athlete in self.athletes]
        except UserError as error:
            raise ValueError(error) from None
        for name, count in Counter(ids).items():
            if count > 1:
                raise ValueError(f"two athletes are both called {name}, but for letter case")
        for address, count in Counter(sensor.address for sensor in self.sensors()).items():
            if count > 1:
                raise ValueError(f"{address} is listed twice; list it once, under shared_sensors")

    def sensors(self) -> list[SensorSettings]:
        owned = [sensor for athlete in self.athletes.values() for sensor in athlete.sensors]
        return [*owned, *self.shared_sensors]

    def athlete(self, athlete: str) -> AthleteSettings:
        return self.athletes.get(check_athlete_id(athlete), AthleteSettings())

    def data_path(self, override: Path | None = None) -> Path:
        return Path(override or self.data_dir or platformdirs.user_data_dir("stream-engine"))

    def broker_settings(
        self, url: str | None = None, prefix: str | None = None
    ) -> BrokerSettings | None:
        """The broker, after the command line's say. Credentials never go to another URL."""
        try:
            broker = BrokerSettings(self.broker) if isinstance(self.broker, str) else self.broker
            if url and (not broker or url != broker.url):
                broker = BrokerSettings(url)
            if broker and prefix is not None:
                broker = convert(structs.asdict(broker) | {"prefix": prefix}, BrokerSettings)
        except ValueError as error:
            raise UserError(str(error)) from None
        return broker


def load(path: Path | None = None) -> Config:
    """Read `path`; or the user's own config, if there is one. Paths are relative to the file."""
    if path is None:
        return load(default_path()) if default_path().exists() else Config()
    from stream_engine.settings import typed_yaml

    try:
        with path.open("rb") as file:
            data = file.read(typed_yaml.MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    config = typed_yaml.parse(str(path), data, Config, os.environ)
    if isinstance(config.broker, BrokerSettings):
        broker = _anchored(config.broker, path, "ca_file", "cert_file", "key_file")
        config = structs.replace(config, broker=broker)
    return _anchored(config, path, "data_dir", "export_dir")


def _anchored(group: G, file: Path, *keys: str) -> G:
    given = {key: path for key in keys if (path := getattr(group, key))}
    paths = {k: str(file.parent.absolute() / Path(path).expanduser()) for k, path in given.items()}
    return structs.replace(group, **paths)

"""Settings: TRAINRANK_<NAME> in the environment, else trainrank.toml, else the default."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from trainrank.connections import Connection, ConnectionName
from trainrank.errors import UserError, near_matches
from trainrank.exchange_rates import parse_rates
from trainrank.files import read_toml
from trainrank.home import Home
from trainrank.models.regression.terms import parse_terms
from trainrank.urls import is_url

_PREFIX = "TRAINRANK_"
_SKYPILOT_CATALOG = (
    "https://raw.githubusercontent.com/skypilot-org/skypilot-catalog/master/catalogs/v8"
)
# A Prefect server's first start makes its database, which on a busy machine takes minutes.
SERVER_START_LIMIT_S = 180


class ModelSettings(BaseModel):
    """The settings that shape the published tables. Only a change of these makes a publication."""

    doubling_efficiency: float = Field(
        default=0.9,
        ge=0.5,
        le=1,
        description="The efficiency, from 0.5 to 1, that twice the accelerators must keep in "
        "order to rank higher in `rank --by balanced`.",
    )
    knee_efficiency: float = Field(
        default=0.7,
        gt=0,
        le=1,
        description="The efficiency below which `scaling` says that more accelerators have "
        "stopped paying.",
    )
    clusters: Annotated[int, Field(ge=1, le=20)] | Literal["auto"] = Field(
        default=5,
        description="How many groups `clusters` forms for each workload: 1 to 20, or `auto` to "
        "choose the number by the silhouette score.",
    )
    regression_terms: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(),
        description="Terms of your own that every run fits, as `explain --terms` would, such as "
        '`["peak_tflops*tdp_w", "round"]`.',
    )
    left_out_publishers: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(),
        description="Repositories whose published runs and latency curves the forecasts do not "
        'use, such as `["mosaicml/*"]`.',
    )
    exchange_rates: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(),
        description='Rates that bring all prices into one currency, such as `["1 EUR = 1.08 '
        'USD"]`.',
    )

    @field_validator("left_out_publishers", "exchange_rates", mode="before")
    @classmethod
    def _as_list(cls, given: object) -> object:
        return [part.strip() for part in given.split(",")] if isinstance(given, str) else given

    @field_validator("regression_terms", mode="before")
    @classmethod
    def _as_terms(cls, given: object) -> object:
        terms = [given] if isinstance(given, str) else given
        try:
            if isinstance(terms, list):
                parse_terms(map(str, terms))
        except UserError as error:
            raise ValueError(str(error).rstrip(".")) from error
        return terms

    @field_validator("exchange_rates")
    @classmethod
    def _as_rates(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        parse_rates(given)
        return given

    def for_models(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ModelSettings.model_fields}


class Settings(ModelSettings, BaseSettings):
    """All settings: those of the models, and those of how the pipeline runs."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    mlperf_source: str = Field(
        default="https://github.com/mlcommons",
        min_length=1,
        description="The URL prefix or folder that holds `training_results_vX.Y` and "
        "`inference_results_vX.Y`.",
    )
    price_catalog: str = Field(
        default=_SKYPILOT_CATALOG,
        min_length=1,
        description="The URL prefix or folder that holds each cloud's price list as "
        "`CLOUD/vms.csv`.",
    )
    connections: dict[ConnectionName, Connection] = Field(
        default={},
        description="The sources that every run pulls from. `trainrank connect` writes them, as "
        "tables `[connections.NAME]` with the keys `kind`, `where`, `set`, `map` and "
        "`secret`.",
    )
    bundled: bool = Field(
        default=True,
        description="Whether to use the MLPerf rounds that come with the package.",
    )
    keep_publications: int = Field(
        default=14,
        ge=1,
        description="How many publications to keep. Older ones are deleted; to keep one for good,"
        " rename its folder.",
    )
    source_timeout_s: float = Field(
        default=5,
        gt=0,
        le=600,
        description="Seconds to wait for a git server or a price list's server to answer. The "
        "download of a round may be silent for four times as long (at least 8 "
        "seconds), and may take 30 minutes in all. A server's keepalives do not count"
        " as silence.",
    )
    pull_timeout_s: float = Field(
        default=900,
        gt=0,
        le=86400,
        description="Seconds that the pull of one connection may take.",
    )
    dask_address: str = Field(
        default="",
        description="The address of a Dask scheduler whose workers read the rounds, and the "
        "inbox's logs, records and telemetry.",
    )
    cron: str = Field(
        default="0 2 * * *",
        description="The schedule of the nightly run. It is read when `serve` starts.",
    )
    timezone: str = Field(default="UTC", description="The time zone of that schedule.")
    port: int = Field(default=4200, ge=1, le=65535, description="The port that `serve` listens on.")

    def connections_of(self, *kinds: str) -> dict[str, Connection]:
        return {name: one for name, one in sorted(self.connections.items()) if one.kind in kinds}

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(home: Home) -> Settings:
    file = home.settings_file
    in_file = {name.lower(): v for name, v in read_toml(file).items()} if file.is_file() else {}
    for name in sorted(in_file.keys() - Settings.model_fields.keys()):
        hint = near_matches(name, Settings.model_fields)
        raise UserError(f'{file}: there is no setting "{name}". {hint}')
    try:
        settings = Settings(**in_file)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        place = _variable_set_for(name) or f"{file}: {name}"
        advice = first["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
        if name == "connections":
            # Not quoted, as an address may hold a password.
            raise UserError(f"{file}: {'.'.join(map(str, first['loc']))}: {advice}.") from None
        raise UserError(f'{place} is "{first["input"]}"; {advice}.') from error
    return _with_absolute_sources(settings, home)


def _variable_set_for(name: str) -> str | None:
    variable = _PREFIX + name.upper()
    return variable if os.environ.get(variable) else None


def _with_absolute_sources(settings: Settings, home: Home) -> Settings:
    """Resolves each relative source folder from where it was written: the shell, or the file."""
    folders = {}
    for name in ("mlperf_source", "price_catalog"):
        if not is_url(where := getattr(settings, name)):
            base = Path.cwd() if _variable_set_for(name) else home.root
            folders[name] = str((base / Path(where).expanduser()).resolve())
    return settings.model_copy(update=folders)

"""Settings, from environment variables that start with LOAMLIGHT_."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from loamlight.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOAMLIGHT_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("loamlight", appauthor=False))
    database_url: SecretStr | None = None
    admin_key: SecretStr | None = Field(None, min_length=16)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    job_threads: int | None = Field(None, ge=1)  # by default the cores, shared among the workers that `serve` starts
    job_memory_mb: int | None = Field(None, ge=256)  # a job that needs more fails, rather than slowing the machine
    keep_scans_days: float | None = Field(None, gt=0)  # of predictions; by default for good
    large_requests: int = Field(2, ge=1)  # with bodies over 32 MiB, worked on at once
    worker_timeout_seconds: float = Field(15, ge=1)  # a worker silent for this long is dead


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"LOAMLIGHT_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise InputError(*problems) from None

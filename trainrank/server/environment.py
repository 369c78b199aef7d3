"""Sets Prefect's environment variables, which it reads once, when it is imported."""

import os
from pathlib import Path
from urllib.request import getproxies

from trainrank.home import HOME_VARIABLE, Home
from trainrank.server.process import HOST


def configure_prefect(home: Home, served_at: str | None) -> None:
    """Configures Prefect, with its database in the home so that a user's own is never migrated."""
    os.environ[HOME_VARIABLE] = str(home.root)
    if served_at:
        os.environ["PREFECT_API_URL"] = f"{served_at}/api"
    if "PREFECT_HOME" not in os.environ:
        os.environ["PREFECT_HOME"] = str(home.prefect)
        # A server chosen with `prefect config set` still counts.
        profiles = Path.home() / ".prefect" / "profiles.toml"
        if profiles.exists():
            os.environ.setdefault("PREFECT_PROFILES_PATH", str(profiles))
    # By default any web page could use the server's API, which can start programs.
    os.environ["PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS"] = served_at or f"http://{HOST}"
    # A proxy that is set for GitHub cannot reach this machine's loopback.
    os.environ.update(no_proxy=",".join(filter(None, [getproxies().get("no"), HOST])))

"""A home that reads a folder of made-up rounds, and none of the bundled figures."""

from trainrank.home import Home


def empty_home(folder, patch):
    """Makes it the home of every command until `patch` is undone. It reads folder/source."""
    (folder / "source").mkdir(exist_ok=True)
    patch.setenv("TRAINRANK_HOME", str(folder / "home"))
    patch.setenv("TRAINRANK_MLPERF_SOURCE", str(folder / "source"))
    patch.setenv("TRAINRANK_BUNDLED", "false")
    patch.setenv("TRAINRANK_LEFT_OUT_PUBLISHERS", "*")
    home = Home.locate()
    home.create()
    return home

"""MLPerf Training rounds, from git repositories, folders or the bundled figures."""

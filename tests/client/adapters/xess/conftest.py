from tests.client.adapters.ffx.conftest import daemon, environment, games

__all__ = ["daemon", "environment", "games"]

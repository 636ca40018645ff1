"""`executor: ray`. Ray schedules the episodes and retries a lost one; the results folder is shared by every node."""

import asyncio
import logging
import os
from collections.abc import Sequence
from urllib.parse import urlsplit

from vista_cli.environments.shared import Shared as Shared
from vista_cli.errors import UserError
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.runner.lifecycle import Runtime

# Ray reads these as it is imported.
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, it would upload the working folder, `.env` included
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it would abort three seconds after SIGTERM, with paid calls in flight
}
CONNECT_SECONDS = 10
ADVICE = "Start a cluster with `ray start`, run this on one of its nodes, and set RAY_ADDRESS to its head's host:port."


async def run_on_cluster(specs: Sequence[EpisodeSpec], runtime: Runtime) -> None:
    if not specs:
        return
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    try:
        import ray
    except ImportError:
        raise UserError(
            "executor: ray needs the `ray` extra. Install vista-cli[ray], here and on every node."
        ) from None
    from vista_cli.runner.cluster.dispatch import drive

    address = await reachable_address()
    try:
        # In a thread, Ray leaves the run's own signal handlers in place.
        await asyncio.to_thread(ray.init, address, log_to_driver=False, logging_level=logging.CRITICAL)
    except ray.exceptions.AuthenticationError:
        raise UserError(
            f"The Ray cluster at {address} and this command do not have the same token. "
            "See ~/.ray/auth_token, RAY_AUTH_TOKEN and RAY_AUTH_MODE."
        ) from None
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        cause = str(error).strip().partition(". ")[0]
        raise UserError(f"Could not join a Ray cluster at {address} ({cause}). {ADVICE}") from None
    try:
        await drive(specs, runtime.control, runtime.versions)
    finally:
        ray.shutdown()


async def reachable_address() -> str:
    """Never one that makes Ray start a cluster, which would probe cloud metadata addresses whatever its settings."""
    from ray._private.services import get_ray_address_from_environment

    try:
        address: str = get_ray_address_from_environment("auto", None)  # RAY_ADDRESS, else this machine's last cluster
    except ConnectionError:
        raise UserError(f"executor: ray found no cluster. {ADVICE}") from None
    try:
        parts = urlsplit(f"//{address}")
        if not parts.port or parts.path:
            raise ValueError
        # Ray itself would keep trying for many minutes, deaf to an interrupt.
        _, line = await asyncio.wait_for(asyncio.open_connection(parts.hostname, parts.port), CONNECT_SECONDS)
    except ValueError:
        raise UserError(f"RAY_ADDRESS: {address} is not a host:port. {ADVICE}") from None
    except OSError:
        raise UserError(f"No Ray cluster answers at {address}. {ADVICE}") from None
    line.close()
    return address

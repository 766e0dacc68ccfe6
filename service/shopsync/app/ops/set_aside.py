"""Lists what jobs have left out so that the rest could go on."""

from shopsync.app.runtime.service import Service
from shopsync.framework.health import SetAside

MOST_OF_A_JOB = 200


async def set_aside(service: Service) -> list[SetAside]:
    """Return what the jobs have left out, up to 200 of each kind for each job."""
    return [item for feature in service.features for item in await feature.set_aside(MOST_OF_A_JOB)]

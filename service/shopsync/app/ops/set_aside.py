"""Lists the items, such as rows or images, that jobs had to skip in order to finish the rest of their work."""

from shopsync.app.runtime.service import Service
from shopsync.framework.health import SetAside

MOST_OF_A_JOB = 200


async def set_aside(service: Service) -> list[SetAside]:
    """Return the items that jobs had to skip, up to 200 of each kind for each job."""
    return [item for feature in service.features for item in await feature.set_aside(MOST_OF_A_JOB)]

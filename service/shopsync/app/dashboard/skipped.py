"""Names what a run has skipped. A skip's ID may be a record's, a mirror's own post's, or an image's."""

from typing import NamedTuple

from shopsync.app.ops.names import products_on_the_feed
from shopsync.app.ops.site_names import PostName, names_on_site
from shopsync.app.runtime.service import Service
from shopsync.core.wording import noun
from shopsync.runs.run import Run, Skip


class Skipped(NamedTuple):
    """One thing that a run has left out, and why."""

    name: str
    sku: str
    # What to look up. It is None unless the ID is the shop's, since a mirror's ID would find another product.
    record_id: int | None
    reason: str


async def skipped_by(service: Service, run: Run, site: str) -> list[Skipped]:
    """`site` is the name of the site that the run writes to."""
    settings, skips = service.settings, run.progress.skips
    is_mirror = site in settings.mirrors

    def is_post(skip: Skip) -> bool:
        """Whether it is a post of the site. The image folders' skips name the product, and a mirror's the image."""
        return skip.collection in (site, "posts" if is_mirror else "images")

    records = await products_on_the_feed(service, {one.id for one in skips if one.collection in settings.collections})
    posts = await names_on_site(service, site, {one.id for one in skips if is_post(one)})
    found = []
    for skip in skips:
        name, record_id = PostName(f"{noun(1, skip.collection)} {skip.id}"), None
        if skip.collection in settings.collections:
            known, record_id = records.get(skip.id), skip.id
            name = PostName(known.name or known.title, known.sku) if known else PostName()
        elif is_post(skip):
            name, record_id = posts.get(skip.id, PostName()), None if is_mirror else skip.id
        found.append(Skipped(name.title or (f"ID {skip.id}" if skip.id else ""), name.sku, record_id, skip.reason))
    return found

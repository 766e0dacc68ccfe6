"""Notices what a mirror has not kept as it was sent, such as HTML that its API filters, for `/status` to say."""

import re
from collections.abc import Collection
from itertools import islice

from msgspec import Struct

from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.writer.posts import LoadedPosts, SitePost
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.terms import Terms

_TEXTS = {"post_title": "name", "post_content": "description", "post_excerpt": "short description"}
# Filtering rewrites harmless HTML too, as `<br/>` to `<br />`. So only the tags and the attributes' names are compared.
_MARKUP = re.compile(r"<[a-zA-Z][\w-]*|\s[\w-]+=['\"]")
_MOST_KEPT, _LISTED = 500, 5


class _Saved(Struct, frozen=True):
    """What was not kept, by the post or term, such as "post 12"."""

    lost: dict[str, str] = {}


class Losses:
    """The values that one mirror has not kept. An entry stays until its post or term is written without loss."""

    def __init__(self, store: Store, shadow: Shadow) -> None:
        self._shadow = shadow
        self._saved = SavedState(store, f"losses:{shadow.address}", _Saved())

    async def compare(self, sent: Collection[SitePost]) -> None:
        """Compares posts that were just sent with the shadow, which must have been given the site's answers."""
        with_texts = [post for post in sent if "post_content" in post.columns or post.status != "publish"]
        async with self._shadow.reading() as sql:
            stored = LoadedPosts(sql, Terms(sql, ""))
            await stored.load([post.id for post in with_texts])
        await self.note({f"post {one.id}": _lost(one, stored.by_id.get(one.id, one)) for one in with_texts})

    async def note(self, lost: dict[str, str]) -> None:
        """Notes what each of these posts or terms has lost. An empty text means nothing."""
        while True:
            old = await self._saved.load()
            new = _Saved(dict(islice(((name, what) for name, what in (old.lost | lost).items() if what), _MOST_KEPT)))
            if new == old or await self._saved.move(old, new):
                return

    async def warnings(self) -> list[str]:
        if not (lost := (await self._saved.load()).lost):
            return []
        listed = ", ".join(f"{name} ({what})" for name, what in islice(lost.items(), _LISTED))
        more = f" and {len(lost) - _LISTED} more" if len(lost) > _LISTED else ""
        advice = "for all of the HTML, it needs our plugin and a user who may post unfiltered HTML"
        return [f"the site's API does not keep all of {listed}{more}: {advice}"]


def _lost(sent: SitePost, stored: SitePost) -> str:
    """Returns the names of the values that a published post has lost."""
    if sent.status != "publish":
        return ""
    texts = {name: (sent.columns.get(column), stored.columns[column]) for column, name in _TEXTS.items()}
    if sent.parent:
        texts = {"description": (sent.meta.get("_variation_description"), stored.meta.get("_variation_description"))}
    lost = [name for name, (wanted, kept) in texts.items() if _markup(wanted) > _markup(kept)]
    if sent.price_override and not sent.parent and stored.stored_price != sent.price_override:
        lost.append("a price that is neither its regular nor its sale price")
    return ", ".join(lost)


def _markup(text: str | None) -> int:
    return len(_MARKUP.findall(text or ""))

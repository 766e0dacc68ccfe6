"""Archives and restores products: an archived one is hidden, out of stock, and in the archive category.

A product is taken out of the archive in memory, changed like any other, and put back if any import still has a reason
to archive it. Only the net difference is written, so no import can restore what another has archived. An archived
variation is only made private.
"""

import html
import re
from collections.abc import Collection, Mapping
from typing import Any

from shopsync.features.imports.apply.ledger import ARCHIVED, ArchiveState
from shopsync.features.imports.map.layout import Fields
from shopsync.features.imports.map.rows import EMPTY, MISSING
from shopsync.settings.imports import Conventions, Import
from shopsync.wordpress import php
from shopsync.wordpress.products import HIDING_FLAGS, YES
from shopsync.writer.batch import Batch
from shopsync.writer.changes import OWN_PREFIX, TermName
from shopsync.writer.conventions import as_meta, from_meta
from shopsync.writer.languages import translation_of
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import SitePost
from shopsync.writer.terms import SiteTerm
from shopsync.writer.values import STOCK_KEYS

CATEGORIES = "product_cat"
_SHELVED_STOCK = f"{OWN_PREFIX}shelved_stock"
_STOCK_KEYS = (*STOCK_KEYS, "_low_stock_amount")
_ID = re.compile(r"\b\d{1,18}\b")


def archive_keys(conventions: Conventions) -> tuple[str, ...]:
    """The meta keys that archiving reads and writes."""
    return ARCHIVED, _SHELVED_STOCK, _saved_key(conventions)


def _saved_key(conventions: Conventions) -> str:
    """The meta key under which an archived product's former categories are saved."""
    return conventions.saved_categories_key or f"{OWN_PREFIX}saved_categories"


class Archive:
    """Unarchives one batch's posts in memory, and archives again those that an import still has a reason to archive."""

    def __init__(self, batch: Batch, conventions: Conventions, imports: Mapping[str, Import]) -> None:
        self._batch = batch
        self._category_name = conventions.archive_category
        self._saved_key = _saved_key(conventions)
        self._imports = imports
        # The archive category, by language.
        self._categories: dict[str, SiteTerm] = {}
        self._reasons: dict[SitePost, dict[str, str]] = {}
        self._were_in: set[SitePost] = set()

    async def take_out(self, posts: Collection[SitePost]) -> None:
        """Unarchives these posts and their parents in memory, and remembers why each was archived."""
        units = {unit for post in posts for unit in (post, post.head)}
        flagged = [unit for unit in units if unit.meta.get(ARCHIVED) or unit.meta.get(self._saved_key)]
        if not flagged:
            return
        await self._batch.posts.widen(flagged)
        terms = self._batch.terms
        await terms.load_flags()
        await self._batch.load_default_category()
        has_category = await terms.called(CATEGORIES, self._category_name)
        saved = {unit: _term_ids(unit.meta.get(self._saved_key)) for unit in flagged}
        # Staff may have renamed the category that a product was put in, so that the setting no longer finds it.
        put_in = {unit: from_meta(unit.meta.get(ARCHIVED), ArchiveState).category for unit in flagged}
        known = await terms.with_ids({term_id for ids in (*saved.values(), put_in.values()) for term_id in ids})
        for unit in flagged:
            is_there = unit.meta.get(ARCHIVED) or has_category
            if is_there and (shelf := self._shelf_of(unit, category := await self._category_of(unit))):
                self._were_in.add(unit)
                self._reasons[unit] = self._current_reasons(shelf.reasons)
                self._take_out(unit, shelf, {known[term_id] for term_id in saved[unit] if term_id in known})
                unit.link(category, False)
                if (former := known.get(put_in[unit])) and former.taxonomy == CATEGORIES:
                    unit.link(former, False)

    def _current_reasons(self, reasons: dict[str, str]) -> dict[str, str]:
        """Returns the reasons by import. A removed or renamed import's reason passes to imports with the same rule."""
        orphans = {why for name, why in reasons.items() if name not in self._imports}
        heirs = {name: why for name, one in self._imports.items() for why in one.archive if why in orphans}
        return heirs | {name: why for name, why in reasons.items() if name in self._imports}

    def _shelf_of(self, post: SitePost, category: SiteTerm) -> ArchiveState | None:
        """Reads why a post is archived and which settings to restore. Returns None if the post is not archived."""
        if stored := post.meta.get(ARCHIVED):
            return from_meta(stored, ArchiveState)
        if category not in post.terms_in(CATEGORIES):
            return None
        # An older sync archived it and left no reason. Each import that could have a reason must withdraw it.
        has_price = any(float(self._batch.site.decimal(price) or 0) for price in post.lists.get("_price", ()))
        return ArchiveState(
            {
                name: MISSING if MISSING in one.archive else EMPTY
                for name, one in self._imports.items()
                if MISSING in one.archive or (EMPTY in one.archive and not has_price)
            }
        )

    def _take_out(self, post: SitePost, shelf: ArchiveState, categories: set[SiteTerm]) -> None:
        post.is_named = True
        post.put(ARCHIVED, None)
        if post.parent:
            post.columns["post_status"] = shelf.status or post.status
            post.is_repriced = post.is_restocked = True
            return
        post.put(self._saved_key, None)
        categories = {term for term in categories | post.terms_in(CATEGORIES) if term.taxonomy == CATEGORIES}
        post.put_terms(CATEGORIES, categories)
        for name in HIDING_FLAGS:
            post.link(self._batch.terms.flag(name), name in shelf.hidden_from)
        _unshelve_stock(post)

    def without_archive_values(self, post: SitePost, import_name: str, fields: Fields) -> Fields:
        """Drops from a row the values that another import's archiving caused, such as being hidden.

        The shop's own export shows those values, and they must not replace the settings that are to be restored.
        """
        traces: Fields = {}
        if self._reasons.get(post.head, {}).keys() - {import_name}:
            traces = {"stock_status": "outofstock", "catalog_visibility": "hidden"}
            traces[f"taxonomy:{CATEGORIES}"] = [[html.unescape(self._categories[language_of(post.head)].name)]]
        if post.parent and self._reasons.get(post, {}).keys() - {import_name}:
            traces["status"] = "private"
        return {name: value for name, value in fields.items() if name not in traces or value != traces[name]}

    def set_reason(self, post: SitePost, import_name: str, reason: str) -> None:
        """Sets one import's reason to archive a post. An empty reason withdraws it."""
        if reason:
            self._reasons.setdefault(post, {})[import_name] = reason
        elif post in self._reasons:
            self._reasons[post].pop(import_name, None)

    def withdraw_reasons(self, post: SitePost, import_names: Collection[str], only: str = "") -> None:
        """Withdraws these imports' reasons to archive a post, or just those that are `only`."""
        if reasons := self._reasons.get(post):
            for name in import_names:
                if only in ("", reasons.get(name)):
                    reasons.pop(name, None)

    def movement_of(self, post: SitePost) -> str | None:
        """Returns "archived" or "restored" if this batch moves the post into or out of the archive, or else None."""
        was_in, is_in = post in self._were_in, bool(self._reasons.get(post))
        return None if was_in == is_in else "archived" if is_in else "restored"

    async def put_back(self) -> None:
        """Archives each post that has a reason. A restored product with no category gets the default one."""
        batch = self._batch
        for post, reasons in self._reasons.items():
            post.is_removed = self.movement_of(post) == "archived"
            if reasons and post.parent:
                post.meta[ARCHIVED] = as_meta(ArchiveState(dict(sorted(reasons.items())), status=post.status))
                post.columns["post_status"] = "private"
                post.is_named = post.is_repriced = post.is_restocked = True
            elif reasons:
                self._put_in(post, reasons, await self._category_of(post))
            elif not (post.parent or post.terms_in(CATEGORIES)) and batch.default_category:
                post.put_terms(CATEGORIES, [await translation_of(batch, batch.default_category, language_of(post))])

    async def _category_of(self, post: SitePost) -> SiteTerm:
        """The archive category in the post's language, which is made if the shop lacks it."""
        terms, language = self._batch.terms, language_of(post)
        if language not in self._categories:
            if not (category := await terms.called(CATEGORIES, self._category_name)):
                await terms.resolve([wanted := (CATEGORIES, (TermName(self._category_name),))])
                category = terms.resolved[wanted]
            self._categories[language] = await translation_of(self._batch, category, language)
        return self._categories[language]

    def _put_in(self, product: SitePost, reasons: dict[str, str], category: SiteTerm) -> None:
        """Archives a product, and saves its categories, visibility and stock so that they can be restored."""
        flags = [self._batch.terms.flag(name) for name in sorted(HIDING_FLAGS)]
        hidden_from = [flag.slug for flag in flags if flag in product.terms_in("product_visibility")]
        product.is_named = True
        product.meta[ARCHIVED] = as_meta(ArchiveState(dict(sorted(reasons.items())), hidden_from, category=category.id))
        product.meta[self._saved_key] = php.to_stored(sorted(t.id for t in product.terms_in(CATEGORIES) - {category}))
        product.put_terms(CATEGORIES, [category])
        for flag in flags:
            product.link(flag, True)
        # With a quantity, a cancelled order or a save in the admin would put it back on sale.
        for member in (product, *product.variations):
            member.meta[_SHELVED_STOCK] = as_meta({key: member.meta.get(key) for key in _STOCK_KEYS})
            member.meta |= {"_manage_stock": "no", "_stock_status": "outofstock"}
            member.is_restocked = True


def _unshelve_stock(product: SitePost) -> None:
    """Gives a product and its variations back the stock settings that they had when they were archived."""
    for member in (product, *product.variations):
        stock: dict[str, Any] = from_meta(member.meta.get(_SHELVED_STOCK), dict)
        # Stock that staff have entered meanwhile is newer.
        if member.meta.get("_manage_stock") not in YES:
            member.meta.update((key, stock[key]) for key in _STOCK_KEYS if key in stock)
        member.put(_SHELVED_STOCK, None)
        member.is_restocked = True


def _term_ids(stored: str | None) -> list[int]:
    """Parses a list of saved category IDs. Older syncs saved them serialised, as JSON, or with commas."""
    return php.stored_ids(stored) if (stored or "").startswith("a:") else list(map(int, _ID.findall(stored or "")))

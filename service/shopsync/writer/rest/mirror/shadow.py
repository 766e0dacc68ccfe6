"""Keeps the shadow of a mirror: a copy of the site as its API last showed it, on which changes are worked out.

Unlike the shop's, it also has the posts of the mirror's other post types, and may be of a site with no WooCommerce.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager

from more_itertools import chunked

from shopsync.core.errors import UnavailableError
from shopsync.settings import Settings
from shopsync.wordpress import php
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.paging import PAGE_SIZE
from shopsync.wordpress.rest.products import PRODUCTS
from shopsync.writer.plugin import Registered
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.rest import listing
from shopsync.writer.rest.keeping import Keeping
from shopsync.writer.rest.mirror import description, products, rows
from shopsync.writer.rest.mirror.own_options import PluginOptions, ProductOptions
from shopsync.writer.rest.mirror.posts import PostRoute
from shopsync.writer.rest.mirror.term_meta import KeptTermMeta
from shopsync.writer.rest.refreshing import SAVING_SECONDS, ShadowRefresher
from shopsync.writer.rest.shadow import FIXED_TERMS, SETTINGS, Shadow, SiteFacts
from shopsync.writer.rest.shadow_rows import ROW, SCHEMA
from shopsync.writer.rest.terms import TERM_FIELDS, ListedTerms
from shopsync.writer.schema import Schema
from shopsync.writer.sql import SiteSql

_FRESH_SECONDS = 60
_ACF_FIELD = "acf-field"


class MirrorShadow(Shadow):
    """The shadow of one mirror."""

    term_fields = (*TERM_FIELDS, "description", "image", ROW)

    def __init__(self, what: str, settings: Settings, name: str) -> None:
        self.mirror = mirror = settings.mirrors[name]
        super().__init__(what, mirror, Keeping(settings.data_dir / f"mirror-{name}-copy.db"))
        self.api.may_lack_woocommerce = True
        self.refresher = ShadowRefresher(self)
        collections = {one: settings.post_type_on(mirror, one) for one in settings.collections_in(mirror)}
        self._post_types = set(collections.values())
        # These taxonomies are written beside WooCommerce's own. With None, only the records tell which.
        self._taxonomies: set[str] | None = None
        if settings.shop and not any(settings.collections[one].directory for one in collections):
            self._taxonomies = {name for one in collections for name in settings.taxonomies_on(mirror, one)}
        self._name = name
        self.site = description.Description({}, Registered([], [], []), has_woocommerce=False)
        # This is set if the site has our plugin, in a version that shows and takes rows: see `rows`.
        self.has_rows = False
        self.product_options = ProductOptions(self.api)
        # The sink sets this, since only it has shopsync's database.
        self.kept_term_meta: KeptTermMeta | None = None
        self._routes: dict[str, PostRoute] = {}
        # These are the post types, other than products, of which the shadow has every post.
        self._listed_types: set[str] = set()
        self._refreshing = asyncio.Lock()
        self.refreshed_at: float | None = None

    @property
    def has_products(self) -> bool:
        return PRODUCT in (*self._post_types, *self.site.mirrored_types) and self.site.has_woocommerce

    @property
    def product_fields(self) -> Sequence[str]:
        return rows.PRODUCT_FIELDS if self.has_rows else products.FIELDS

    @property
    def whole_types(self) -> set[str]:
        return self._listed_types | ({PRODUCT} if self.has_products else set())

    def route_of(self, post: SitePost) -> str:
        if post.is_merchandise:
            return super().route_of(post)
        return self.route_of_type(post.stored_columns.get("post_type", post.type))

    def route_of_type(self, post_type: str) -> str:
        return PRODUCTS if post_type == PRODUCT else self._routes[post_type].route

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[SiteSql]:
        if not self.schema:
            await self.check()
        async with super().reading() as sql:
            yield sql

    async def post_ids_by_source(self, key: str) -> Mapping[str, int]:
        if self.refreshed_at is None:
            await self.refresh()
        return await super().post_ids_by_source(key)

    async def registered(self) -> Registered:
        await self.check()
        return self.site.registered

    @asynccontextmanager
    async def own_options(self, names: Collection[str], *, is_dry: bool = False) -> AsyncIterator[dict[str, str]]:
        await self.check()
        place = PluginOptions(self.api) if self.has_rows else self.product_options if self.has_products else None
        stored = dict.fromkeys(names, "") | (await place.read(names) if place else {})
        yield (options := stored.copy())
        if place and not is_dry and (edits := {name: new for name, new in options.items() if new != stored[name]}):
            await place.save(edits)

    async def _ask_about_site(self) -> SiteFacts:
        setting_names = [name for names in SETTINGS.values() for name in names]
        told = await description.ask_plugin(self.api, setting_names)
        if told:
            self.has_plugin = True
            facts = SiteFacts(dict(told.options), dict(FIXED_TERMS), told.languages)
        elif PRODUCT in self._post_types and (told := await description.ask_woocommerce(self.api)).has_woocommerce:
            facts = await super()._ask_about_site()
        else:
            facts = SiteFacts({"siteurl": self._url}, dict(FIXED_TERMS), {})
        self.site = told or self.site
        self.has_rows = bool(self.site.options)
        kinds = sorted({*FIXED_TERMS["product_type"], *self.site.registered.product_types})
        facts.terms["product_type"] = kinds
        await self._find_routes()
        await self._put_tables()
        return facts

    async def _find_routes(self) -> None:
        """Finds the routes of the post types and taxonomies that the mirror's records go into."""
        other_types, routes, term_routes = self._post_types - {PRODUCT}, {}, {}
        if self.mirror.has_password and self.has_rows:
            routes = await description.post_routes(self.api)
        if self.mirror.has_password and self._taxonomies != set():
            shown = await listing.taxonomy_routes(self.api, self._post_types)
            term_routes = {name: shown[name] for name in shown.keys() & (self._taxonomies or shown)}
        self._routes = {name: PostRoute(self.api, route) for name, route in routes.items()}
        self._listed_types = other_types.union(self.site.mirrored_types).intersection(routes) - {PRODUCT}
        self.term_routes = term_routes | (listing.TERM_ROUTES if self.has_products else {})
        others = {name: route for name, route in term_routes.items() if name not in listing.TERM_ROUTES}
        self.other_taxonomies.routes = others if self.has_products and not self.has_rows else {}

    async def _put_tables(self) -> None:
        """Stores the site's tax classes and ACF's fields."""
        async with self.transaction() as sql:
            await sql.execute("DELETE FROM {wc_tax_rate_classes}")
            await sql.insert("wc_tax_rate_classes", ("slug", "name"), list(self.site.tax_classes.items()))
            await sql.execute("DELETE FROM {posts} WHERE post_type = ?", _ACF_FIELD)
            await sql.execute_among("DELETE FROM {posts} WHERE ID IN", [one[0] for one in self.site.acf_fields])
            columns = ("ID", "post_parent", "post_excerpt", "post_name", "post_type")
            await sql.insert("posts", columns, [(*one, _ACF_FIELD) for one in self.site.acf_fields])

    def _schema(self) -> Schema:
        obstacles = {name: self.obstacle_to(name) for name in self._post_types - {PRODUCT}}
        return SCHEMA._replace(
            has_woocommerce=self.has_products,
            products_fault=None if self.has_products else f"{self.what} has no WooCommerce, so it can't take products",
            keeps_fractions=self.site.keeps_fractions,
            shares_codes=self.has_rows,
            type_faults={name: ": ".join(one) for name, one in obstacles.items() if one},
            taxonomies=frozenset((*self.term_routes, *FIXED_TERMS)),
        )

    def obstacle_to(self, post_type: str) -> tuple[str, str] | None:
        """Returns a refusal and its remedy, if posts of a type other than products can't be written."""
        refusal = f"{self.what} can't take posts of the type {post_type} through REST"
        if not self.mirror.has_password:
            return refusal, f"set mirrors.{self._name}.username and application_password"
        if not self.has_rows:
            return refusal, "install or update the plugin shopsync there, since WordPress's API hides our meta"
        if post_type not in self.site.registered.post_types:
            return refusal, "register that type there, or map the collection to another"
        if post_type not in self._routes:
            return refusal, "register that type with show_in_rest, and let our user edit its posts"
        return None

    async def refresh(self) -> None:
        if self.refreshed_at is None or time.monotonic() > self.refreshed_at + _FRESH_SECONDS:
            await self.read_changes()

    async def read_changes(self, *, afresh: bool = False) -> bool:
        """Reads what has changed on the site or, with `afresh`, all that it has. Returns whether it read everything."""
        async with self._refreshing:
            await self.check()
            self.save_on_closing()
            lists_all = afresh or not self.state.surveyed_at
            if self.has_products:
                lists_all = await self.refresher.refresh(afresh=afresh)
            elif lists_all:
                await self.read_terms()
            for post_type in self._listed_types:
                await self._read_changes_of(post_type, afresh=lists_all)
            if lists_all and (pages := self._routes.get("page")) and self.has_products:
                # Content may link to the cart or to another of WooCommerce's pages.
                ids = {php.intval(self.site.options.get(name)) for name in description.PAGE_OPTIONS} - {0}
                await self._read_from([pages], ids)
            if lists_all and self._listed_types:
                await self.save()
            self.refreshed_at = time.monotonic()
            return lists_all

    async def _read_changes_of(self, post_type: str, *, afresh: bool) -> None:
        async with self.reading() as sql:
            known = dict(await sql.rows("SELECT ID, post_modified_gmt FROM {posts} WHERE post_type = ?", post_type))
        last = None if afresh else self.state.surveyed_at.get(post_type)
        survey = await self._routes[post_type].survey(known, last and last - SAVING_SECONDS)
        await self._read_from([self._routes[post_type]], survey.outdated | (self.state.sent.keys() & known))
        self.state.surveyed_at[post_type] = survey.began_at

    async def read_posts(self, ids: Collection[int]) -> None:
        began = self.now()
        async with self.reading() as sql:
            types = dict(await sql.rows_among("SELECT ID, post_type FROM {posts} WHERE ID IN", ids))
        by_type: defaultdict[str, set[int]] = defaultdict(set)
        for post_id in ids:
            by_type[PRODUCT if types.get(post_id) == VARIATION else types.get(post_id, "")].add(post_id)
        unknown = by_type.pop("", set())
        # A post that the shadow lacks may be of any type.
        unknown -= await self._read_from([self._routes[name] for name in self._listed_types], unknown)
        if self.has_products:
            await self.read_products(await self.products_of(by_type[PRODUCT]) | unknown)
        for post_type in by_type.keys() & self._routes.keys() - {PRODUCT}:
            await self._read_from([self._routes[post_type]], by_type[post_type])
        await self.put([], self.unread_since(began, ids), began)

    async def _read_from(self, routes: list[PostRoute], ids: set[int]) -> set[int]:
        """Reads posts other than products, and deletes those that none of the routes has. Returns the IDs found."""
        found: set[int] = set()
        for some in chunked(sorted(ids), PAGE_SIZE):
            began = self.now()
            replies = [reply for route in routes for reply in await route.read(some)]
            await self.put(replies, some, began)
            found.update(reply["id"] for reply in replies)
        return found

    async def catch_up(self) -> None:
        """Reads the products and variations that are new to the shadow. It has those that this process created."""
        new = await listing.ids_after(self.api, self.state.listed_up_to)
        async with self.reading() as sql:
            known = {row[0] for row in await sql.rows_among("SELECT ID FROM {posts} WHERE ID IN", new)}
        await self.read_products(set(new) - known)
        self.state.listed_up_to = max([*new, self.state.listed_up_to])

    async def _with_variations(self, replies: list[Json]) -> list[Json]:
        return await products.with_every_variation(self.api, replies, self.product_fields)

    async def _list_terms(self, taxonomies: Collection[str]) -> ListedTerms:
        listed = await super()._list_terms(taxonomies)
        return await self.kept_term_meta.added_to(listed) if self.kept_term_meta and not self.has_rows else listed

    async def _learn_terms(self, replies: list[Json]) -> None:
        if not self.has_rows:
            await super()._learn_terms(replies)
            return
        if any(ROW not in reply for reply in replies):
            self._checked_at = -math.inf
            raise UnavailableError(f"{self.what} no longer shows our plugin's field: is the plugin still active?")
        listed = (one for one in rows.linked_terms(replies) if one[0] in self.term_routes or one[0].startswith("pa_"))
        if lacking := {taxonomy for taxonomy, id_ in listed if ("term", id_, None) not in self._known_terms}:
            await self.read_terms(lacking)

    async def _put_posts(self, sql: SiteSql, replies: list[Json], outdated: set[int]) -> None:
        if self.has_rows:
            await rows.put_rows(sql, self._schema(), replies, outdated)
        else:
            await super()._put_posts(sql, products.as_stored(replies), outdated)

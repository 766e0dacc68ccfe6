"""Keeps the shadow: a copy of the shop as its API last showed it, in a SQLite file with WordPress's tables.

The shadow is only ever filled from the shop's answers. `refreshing.py` chooses what to read so that it stays current.
A silent change is one that leaves a post's modified time as it was, as plain SQL does.
"""

import asyncio
import time
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from more_itertools import chunked
from pydantic import SecretStr

from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import all_of
from shopsync.settings.sections import RestSite
from shopsync.settings.sites import WritableSite
from shopsync.settings.values import short_digest
from shopsync.wordpress import php, rewrite_rules
from shopsync.wordpress.languages import LANGUAGE, TERM_LANGUAGE
from shopsync.wordpress.rest.api import Json, NoRouteError
from shopsync.wordpress.rest.options import options_in
from shopsync.wordpress.rest.paging import PAGE_SIZE
from shopsync.wordpress.rest.products import EVERY_STATUS, PRODUCTS
from shopsync.wordpress.rest.tax_rates import fetch_tax_factors
from shopsync.wordpress.tax_rates import TaxFactors
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.rest import listing
from shopsync.writer.rest.infinite_numbers import TolerantApi
from shopsync.writer.rest.keeping import Keeping
from shopsync.writer.rest.options import Namesakes
from shopsync.writer.rest.other_taxonomies import OtherTaxonomies
from shopsync.writer.rest.shadow_file import ShadowFile, ShadowState
from shopsync.writer.rest.shadow_rows import SCHEMA, made_up_id, put_posts, put_terms, replace_terms
from shopsync.writer.rest.silent_changes import WatchedValues
from shopsync.writer.rest.terms import TERM_FIELDS, ListedTerms, TermMention, mentioned_terms
from shopsync.writer.schema import Schema
from shopsync.writer.sink import EVERY_TAXONOMY
from shopsync.writer.sql import SiteSql
from shopsync.writer.target import Target
from shopsync.writer.terms import FLAGS

_CHECK_SECONDS = 60
SETTINGS = {
    "products": (
        "woocommerce_manage_stock",
        "woocommerce_hide_out_of_stock_items",
        "woocommerce_notify_no_stock_amount",
        "woocommerce_weight_unit",
        "woocommerce_dimension_unit",
    ),
    "general": ("woocommerce_price_num_decimals", "woocommerce_currency", "woocommerce_calc_taxes"),
    "tax": ("woocommerce_prices_include_tax",),
}
FIXED_TERMS: dict[str, Sequence[str]] = {
    "product_visibility": FLAGS,
    "product_type": ("simple", "variable", "grouped", "external"),
}


class SiteFacts(NamedTuple):
    """What a site has told of its settings."""

    options: Json
    # These are the slugs of the terms that no route lists, by taxonomy.
    terms: dict[str, Sequence[str]]
    # These are the locales of Polylang's languages, by code. A locale is empty if it is not known.
    locales: dict[str, str]


class Shadow(Target):
    """The shadow: this process's SQLite copy of the site, on which changes are worked out before they are sent."""

    advice_on_languages = "through REST, that takes Polylang and our plugin"
    term_fields: Sequence[str] = TERM_FIELDS

    def __init__(self, what: str, site: RestSite, keeping: Keeping | None = None) -> None:
        self._folder = TemporaryDirectory(prefix="shopsync-")
        path = Path(self._folder.name, "shadow.db")
        super().__init__(what, WritableSite.model_construct(database_url=SecretStr(f"sqlite:///{path}")))
        self.address = short_digest(str(site.url))
        self.api = TolerantApi(site, what)
        self.keeping = keeping or Keeping()
        self.state = ShadowState()
        self.namesakes = Namesakes({}, has_plugin=False)
        # This is a digest of the shop's settings, on which the API's replies depend.
        self.options_digest = ""
        # These count the posts whose silent changes have been found: of a code such as the SKU, and of any watched key.
        self.recoded = self.silently_changed = 0
        self._file = ShadowFile(path, self.keeping.file, self.address)
        self._url = site.url
        self._checking, self._listing_terms = asyncio.Lock(), asyncio.Lock()
        self.has_plugin = False
        # A copy of the plugin that has not been upgraded would ignore a move.
        self.plugin_moves_stock = False
        # This has the route of each taxonomy whose terms are copied, apart from those of attributes.
        self.term_routes = dict(listing.TERM_ROUTES)
        self.other_taxonomies = OtherTaxonomies(self.api)
        self._known_terms: set[TermMention] = set()
        self._tax_factors, self._tax_factors_until = TaxFactors(), 0.0
        self._moments = count(1)
        # This has the moment at which each post's latest read began.
        self._read_at: dict[int, int] = {}
        self._has_file = self._is_worth_saving = False

    async def aclose(self) -> None:
        if self._is_worth_saving:
            await self.save()
        await super().aclose()
        await self.api.aclose()
        self._folder.cleanup()

    @property
    def product_fields(self) -> Sequence[str]:
        return listing.FIELDS

    @property
    def whole_types(self) -> set[str]:
        """The post types of which the shadow has every post."""
        return {PRODUCT}

    def route_of(self, post: SitePost) -> str:
        """Returns the route that a post's request goes to."""
        return f"{PRODUCTS}/{post.parent.id}/variations" if post.parent else PRODUCTS

    def route_of_type(self, post_type: str) -> str:
        return PRODUCTS

    def now(self) -> int:
        """Returns a moment: a number that is higher than any before. Moments order reads and writes without a clock."""
        return next(self._moments)

    async def save(self) -> None:
        """Saves a copy of the shadow, which later processes start from."""
        async with self._process_lock:
            await self._file.save(self.state)

    def save_on_closing(self) -> None:
        self._is_worth_saving = True

    async def check(self) -> Schema:
        """Makes the shadow's file if it is missing, and reads the shop's settings at most once a minute."""
        async with self._checking:
            if not self._has_file:
                self.state, self._has_file = await self._file.make(), True
            if not self.schema or time.monotonic() > self._checked_at + _CHECK_SECONDS:
                await self._read_options()
                self._index_terms()
                self.schema, self._checked_at = self._schema(), time.monotonic()
            return self.schema

    async def _read_options(self) -> None:
        """Copies the shop's settings into the shadow, and adds the terms that no route lists, such as product types."""
        options, fixed, locales = await self._ask_about_site()
        terms = {name: [{"name": slug, "slug": slug} for slug in slugs] for name, slugs in fixed.items()}
        terms[TERM_LANGUAGE] = [{"name": code, "slug": f"pll_{code}"} for code in locales]
        terms[LANGUAGE] = [
            {"name": code, "slug": code, "description": php.to_stored({"locale": locale})}
            for code, locale in locales.items()
        ]
        async with self.transaction() as sql:
            rows = [(name, str(value)) for name, value in options.items() if value is not None]
            await sql.execute_among("DELETE FROM {options} WHERE option_name IN", [name for name, _ in rows])
            await sql.insert("options", ("option_name", "option_value"), rows)
            for taxonomy, own in terms.items():
                await replace_terms(sql, taxonomy, [one | {"id": made_up_id(taxonomy, one["slug"])} for one in own])
        shaping = {name: value for name, value in options.items() if name != rewrite_rules.OPTION}
        shaping |= self.other_taxonomies.routes
        self.options_digest = short_digest(repr((shaping, fixed, locales, self.has_plugin)))

    async def _ask_about_site(self) -> SiteFacts:
        options: Json = {"siteurl": self._url}
        groups = await all_of(*(options_in(self.api, group) for group in SETTINGS))
        for names, group in zip(SETTINGS.values(), groups, strict=True):
            if lacking := [name for name in names if name not in group]:
                raise UnavailableError(f"{self.what} does not tell its setting {lacking[0]}")
            options |= {name: group[name] for name in names}
        try:
            site, self.has_plugin = (await self.api.get("wc-shopsync/v1/site")).body, True
        except NoRouteError:
            site, self.has_plugin = (await self.api.get("", _fields="timezone_string,gmt_offset")).body, False
        options |= {name: site.get(name) for name in ("timezone_string", "gmt_offset", "default_product_cat", "WPLANG")}
        options["polylang"] = php.to_stored({name: site.get(name) or "" for name in ("default_lang", "taxonomies")})
        self.plugin_moves_stock = bool(site.get("moves_stock"))
        self.other_taxonomies.go_with_product = bool(site.get("takes_terms"))
        await self.other_taxonomies.find(self.keeping.taxonomies - listing.TERM_ROUTES.keys())
        self.term_routes = listing.TERM_ROUTES | dict(self.other_taxonomies.routes)
        return SiteFacts(options, dict(FIXED_TERMS), dict.fromkeys(site.get("languages", ()), ""))

    def _schema(self) -> Schema:
        return SCHEMA

    async def check_taxonomies(self, taxonomies: Iterable[str], *, to_write: bool = True) -> None:
        await self.check()
        for taxonomy in sorted(set(taxonomies) - listing.TERM_ROUTES.keys()):
            if not taxonomy.startswith("pa_"):
                self.other_taxonomies.require(taxonomy, to_write=to_write)

    async def read_terms(self, taxonomies: Collection[str] = EVERY_TAXONOMY) -> None:
        """Lists these taxonomies again, and replaces their terms in the shadow. A name may end in `*`."""
        async with self._listing_terms:
            listed = await self._list_terms(taxonomies)
            if listed != self.state.terms:
                async with self.transaction() as sql:
                    await put_terms(sql, listed)
                self.state.terms = listed
                self._index_terms()

    async def _list_terms(self, taxonomies: Collection[str]) -> ListedTerms:
        return await self.state.terms.listed_again(self.api, taxonomies, self.term_routes, self.term_fields)

    def _index_terms(self) -> None:
        self._known_terms = self.state.terms.mentions()
        self.namesakes = Namesakes(self.state.terms.options, has_plugin=self.has_plugin)

    async def find_default_category(self) -> None:
        """Finds the shop's default category and notes it in the shadow. Call it once the products have been read.

        Does nothing if our plugin is installed, which has reported it already. If WooCommerce's Store API does not
        reveal the category, "uncategorized" is assumed.
        """
        if self.has_plugin:
            return
        async with self.reading() as sql:
            samples = await sql.rows(
                "SELECT term_id, MIN(ID) FROM {term_taxonomy} JOIN {term_relationships} USING (term_taxonomy_id)"
                " JOIN {posts} ON ID = object_id WHERE taxonomy = 'product_cat' AND post_status = 'publish'"
                " GROUP BY term_id"
            )
        found = await listing.default_category(self.api, dict(samples))
        async with self.transaction() as sql:
            await sql.execute(
                "REPLACE INTO {options} (option_name, option_value) VALUES ('default_product_cat', COALESCE(?, ("
                "SELECT term_id FROM {terms} JOIN {term_taxonomy} USING (term_id)"
                " WHERE taxonomy = 'product_cat' AND slug = 'uncategorized'), 0))",
                found,
            )

    async def tax_factors(self) -> TaxFactors:
        """Lists the site's tax rates, at most once a minute."""
        if time.monotonic() > self._tax_factors_until:
            self._tax_factors = await fetch_tax_factors(self.api)
            self._tax_factors_until = time.monotonic() + _CHECK_SECONDS
        return self._tax_factors

    async def tax_classes(self) -> dict[str, str]:
        return await listing.tax_classes(self.api)

    async def read_all_products(self) -> None:
        """Replaces the shadow's products and variations with all that the shop has."""
        began, state = self.now(), self.state
        async with self.reading() as sql:
            known = set(await sql.ids("SELECT ID FROM {posts} WHERE post_type IN ('product', 'product_variation')"))
            others = set(await sql.ids("SELECT ID FROM {posts}")) - known
        seen: set[int] = set()
        async for page in listing.pages(self.api, PRODUCTS, self.product_fields, **EVERY_STATUS):
            replies = await self._with_variations(page)
            await self.put(replies, (), began)
            seen.update(reply["id"] for reply in replies)
        await self.put([], (known | state.sent.keys()) - seen - others, began)
        # Such a post has codes that nobody knew of, and that `catch_up` would never have found.
        self.recoded += sum(post_id <= state.listed_up_to for post_id in seen - known)
        state.listed_up_to = max(seen, default=0)

    async def read_products(self, ids: Collection[int]) -> None:
        """Reads these products or variations again, each with its whole product."""
        for some in chunked(sorted(ids), PAGE_SIZE):
            began = self.now()
            products = await listing.products_of(self.api, some, self.product_fields)
            await self.put(await self._with_variations(products), some, began)

    async def read_posts(self, ids: Collection[int]) -> None:
        """Reads these posts again, of whichever types the shadow has."""
        await self.read_products(ids)

    async def _with_variations(self, products: list[Json]) -> list[Json]:
        return await listing.with_variations(self.api, products, self.product_fields)

    async def catch_up(self) -> None:
        """Reads the products and variations created since the last listing."""
        new = await listing.ids_after(self.api, self.state.listed_up_to)
        await self.read_products(await self.products_of(new))
        self.state.listed_up_to = max([*new, self.state.listed_up_to])

    async def products_of(self, ids: Collection[int]) -> set[int]:
        """Returns the IDs, with each that the shadow knows as a variation's replaced by its product's."""
        async with self.reading() as sql:
            query = "SELECT ID, post_parent FROM {posts} WHERE post_type = 'product_variation' AND ID IN"
            parents = dict(await sql.rows_among(query, ids))
        return {parents.get(post_id, post_id) for post_id in ids}

    def note_sent(self, ids: Iterable[int]) -> None:
        """Notes that changes of these posts were sent to the shop, so that their rows here are out of date."""
        self.state.sent |= dict.fromkeys(ids, self.now())

    def unread_since(self, moment: int, ids: Iterable[int]) -> set[int]:
        """Returns those of the posts that have not been read since a moment, or since a change of them was sent."""
        return {id_ for id_ in ids if self._read_at.get(id_, 0) < moment or id_ in self.state.sent}

    async def put(self, replies: list[Json], outdated: Collection[int], began: int) -> None:
        """Stores the replies of a read, and deletes the `outdated` posts that have no reply.

        `began` is the moment at which the read began. What a later read has stored meanwhile is left as it is.
        """
        state = self.state
        if not (replies or outdated):
            return
        await self.other_taxonomies.add_to_replies(replies)
        await self._learn_terms(replies)
        async with self.transaction() as sql:
            replies = [reply for reply in replies if self._read_at.get(_product_id(reply), 0) < began]
            ids = {reply["id"] for reply in replies} | {id_ for id_ in outdated if self._read_at.get(id_, 0) < began}
            before = await WatchedValues.read(sql, ids - state.sent.keys(), self.keeping)
            async with self.source_key_index.following(sql, ids):
                await self._put_posts(sql, replies, ids)
            found = await before.compare(sql)
        self._read_at |= dict.fromkeys(ids, began)
        for post_id in ids & state.sent.keys():
            if state.sent[post_id] < began:
                del state.sent[post_id]
        self.recoded += found.recoded
        self.silently_changed += found.changed
        products = [reply for reply in replies if "parent_id" in reply]
        keeps_costs = any("cost_of_goods_sold" in reply for reply in products) if products else state.keeps_costs
        if found.has_gone_back or keeps_costs != state.keeps_costs:
            state.keeps_costs, state.listed_at = keeps_costs, 0

    async def _learn_terms(self, replies: list[Json]) -> None:
        """Lists the terms again if the replies name one that is unknown, and tells options with one name apart."""
        if (mentioned := mentioned_terms(replies)) - self._known_terms:
            await self.read_terms()
            self._known_terms |= mentioned  # Listing them again would not help with any that is still unknown.
        for reply in replies:
            if reply["type"] != "variation":
                await self.namesakes.identify_options(self.api, reply)

    async def _put_posts(self, sql: SiteSql, replies: list[Json], outdated: set[int]) -> None:
        await put_posts(sql, replies, outdated)


def _product_id(reply: Json) -> int:
    return int(reply["parent_id"] if reply["type"] == "variation" else reply["id"])

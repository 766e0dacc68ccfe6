"""Finds out which post types, taxonomies and product types a mirror's PHP code registers.

If shopsync's WordPress plugin is installed, it is asked. Otherwise they are inferred from the mirror's database.
"""

import re
import time
from collections.abc import Collection
from contextlib import suppress

from shopsync.core.errors import UnavailableError
from shopsync.store.findings import Finding, Kind
from shopsync.wordpress import php
from shopsync.writer.changes import TIE
from shopsync.writer.plugin import Registered
from shopsync.writer.target import Target

CORE_PRODUCT_TYPES = frozenset(("simple", "variable", "grouped", "external"))
_CORE_POST_TYPES = frozenset(("post", "page", "attachment", "product"))
_CORE_TAXONOMIES = frozenset(("category", "post_tag", "product_cat", "product_tag", "product_brand"))
_FRESH_SECONDS = 60
_OWN_PRODUCT_OF_TYPE = (
    "SELECT 1 FROM {term_relationships} JOIN {term_taxonomy} USING (term_taxonomy_id) JOIN {terms} USING (term_id)"
    " WHERE taxonomy = 'product_type' AND slug = ?"
    " AND NOT EXISTS (SELECT 1 FROM {postmeta} WHERE post_id = object_id AND meta_key IN (?, ?)) LIMIT 1"
)
_OWN_POST_OF_TYPE = (
    "SELECT 1 FROM {posts} WHERE post_type = ?"
    " AND NOT EXISTS (SELECT 1 FROM {postmeta} WHERE post_id = ID AND meta_key = ?) LIMIT 1"
)
_NOT_SHOWN = (
    "the terms of {} are left out, since the site's API does not show that taxonomy: register it for the post type with"
    " show_in_rest, and give the mirror an application password"
)
_NO_RULE_ADVICE = "register it there and save the permalinks. If it is private, add a draft of it there"


class RegisteredTypes:
    """Tells whether a mirror has the post types, taxonomies and product types that its records need."""

    def __init__(self, target: Target) -> None:
        self._target = target
        # The plugin's last answer, which is used while the site does not answer.
        self._plugin_answer: Registered | None = None
        self._next_request_at = 0.0

    def forget(self) -> None:
        """Lets the plugin's last answer expire, so that the plugin is asked again when next needed."""
        self._next_request_at = 0

    async def ask_plugin(self) -> Registered | None:
        """Returns what the plugin says that the site registers, or None if it has never answered."""
        if told := await self._target.registered():
            return told
        if (plugin := self._target.plugin) and time.monotonic() > self._next_request_at:
            self._next_request_at = time.monotonic() + _FRESH_SECONDS
            with suppress(UnavailableError):
                self._plugin_answer = await plugin.registered()
        return self._plugin_answer

    async def lacking_product_types(self, kinds: Collection[str], source_meta_key: str) -> set[str]:
        """Returns those of the product types that the mirror does not have.

        WooCommerce treats a product of an unknown type as simple, and so would sell a subscription for one payment.
        """
        if not (lacking := set(kinds) - CORE_PRODUCT_TYPES):
            return lacking
        if answer := await self.ask_plugin():
            return lacking.difference(answer.product_types)
        async with self._target.reading() as sql:
            plugins = php.stored_array((await sql.options(["active_plugins"])).get("active_plugins")).values()
            return {
                kind
                for kind in lacking
                if not any(_is_named_after(str(plugin), kind) for plugin in plugins)
                and not await sql.rows(_OWN_PRODUCT_OF_TYPE, kind, source_meta_key, TIE)
            }

    async def findings(self, post_types: Collection[str], taxonomies: Collection[str]) -> list[Finding]:
        """Returns messages for `/status` on those of the post types and taxonomies that the mirror may lack."""
        if (schema := self._target.schema) and schema.taxonomies is not None:  # The push reports the post types.
            return [
                Finding(Kind.MIRROR, _NOT_SHOWN.format(one)) for one in sorted(set(taxonomies)) if not schema.takes(one)
            ]
        post_types = sorted(set(post_types) - _CORE_POST_TYPES)
        taxonomies = sorted(name for name in set(taxonomies) - _CORE_TAXONOMIES if not name.startswith("pa_"))
        if not (post_types or taxonomies):
            return []
        if not (answer := await self.ask_plugin()):
            return await self._inferred_findings(post_types, taxonomies)
        findings = []
        for name in post_types:
            if name not in answer.post_types:
                message = f"the site does not register the post type {name}, so its posts answer 404"
                findings.append(Finding(Kind.MIRROR, message, "problem", name))
        for name in taxonomies:
            if name not in answer.taxonomies:
                message = f"the site does not register the taxonomy {name}, so its terms are not shown"
                findings.append(Finding(Kind.MIRROR, message))
        return findings

    async def _inferred_findings(self, post_types: list[str], taxonomies: list[str]) -> list[Finding]:
        """Returns messages on the post types and taxonomies that have no rule in the site's permalinks.

        A missing rule is usually only a warning, since a private post type has none either. It is a problem if the site
        has other rules, and has no posts of that type except those that shopsync wrote.
        """
        findings, doubted = [], []
        async with self._target.reading() as sql:
            rules = (await sql.options(["rewrite_rules"])).get("rewrite_rules") or ""
            for name in post_types:
                if _has_rewrite_rule(rules, name):
                    continue
                if rules and not await sql.rows(_OWN_POST_OF_TYPE, name, TIE):
                    message = f"the site's permalinks have no rule for the post type {name}, so its posts answer 404"
                    findings.append(Finding(Kind.MIRROR, message, "problem", name, _NO_RULE_ADVICE))
                else:
                    doubted.append(f"the post type {name}")
        doubted += (f"the taxonomy {name}" for name in taxonomies if not _has_rewrite_rule(rules, name))
        if doubted:
            why = "its permalinks have no rule for that" if rules else "it has no permalink rules to tell by"
            message = f"the site may not register {', '.join(doubted)}, since {why}"
            findings.append(Finding(Kind.MIRROR, f"{message}. To be sure, install the plugin and set plugin_secret"))
        return findings


def _is_named_after(plugin: str, product_type: str) -> bool:
    """Returns whether a plugin is named after a product type, as woocommerce-subscriptions is after "subscription".

    WooCommerce's own type names are ignored, so the same plugin also matches "variable-subscription".
    """
    return all(word in plugin.lower() for word in re.split("[-_]", product_type) if word not in CORE_PRODUCT_TYPES)


def _has_rewrite_rule(rules: str, name: str) -> bool:
    """Returns whether the site's permalink rules name this post type or taxonomy.

    A rule names it by its query variable or, if it has none, in a `post_type` or `taxonomy` parameter.
    """
    return bool(re.search(rf"index\.php\?({re.escape(name)}=|(post_type|taxonomy)={re.escape(name)}[&\"])", rules))

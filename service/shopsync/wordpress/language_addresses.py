"""Puts a product's language into its address, as Polylang does."""

from collections.abc import Mapping
from enum import IntEnum
from urllib.parse import urlsplit

from msgspec import Struct

from shopsync.wordpress import php
from shopsync.wordpress.languages import POLYLANG_OPTIONS, default_language, what_is_translated

LANGUAGE_ADDRESS_OPTIONS = (*POLYLANG_OPTIONS, "active_plugins")


class _LanguageIn(IntEnum):
    """Where an address names its language. These are the values of Polylang's setting `force_lang`."""

    NOWHERE = 0
    FOLDER = 1
    SUBDOMAIN = 2
    DOMAIN = 3


class LanguageAddresses(Struct, frozen=True):
    """Polylang's settings for the addresses of products. The defaults add no language."""

    place: int = _LanguageIn.NOWHERE
    # This is the default language, if Polylang leaves that out of addresses.
    hidden: str = ""
    folder_prefix: str = ""
    hosts: dict[str, str] = {}

    @classmethod
    def read(cls, options: Mapping[str, str]) -> "LanguageAddresses":
        """Reads the settings from the site's options.

        Unless Polylang is known to be active and to translate products, addresses get no language. Polylang redirects
        an address that lacks its language, while one with a wrong language answers 404.
        """
        plugins = php.stored_array(options.get("active_plugins")).values()
        is_active = any(str(file).endswith("/polylang.php") for file in plugins)
        if not is_active or "product" not in what_is_translated(options).post_types:
            return cls()
        settings = {"force_lang": 1, "hide_default": True, "rewrite": True} | php.stored_array(options.get("polylang"))
        domains = php.as_array(settings.get("domains"))
        return cls(
            place=php.intval(settings["force_lang"]),
            hidden=default_language(options) if php.truthy(settings["hide_default"]) else "",
            folder_prefix="" if php.truthy(settings["rewrite"]) else "language/",
            hosts={language: urlsplit(str(url)).hostname or "" for language, url in domains.items()},
        )

    def with_language(self, url: str, language: str, root: str | None) -> str:
        """Adds a language to an address, as a folder, a subdomain, a domain or a query.

        `root` is what all pretty permalinks begin with, or None if the site has plain ones.
        """
        if not language or self.place == _LanguageIn.NOWHERE:
            return url
        if root and self.place == _LanguageIn.DOMAIN:
            own_host = urlsplit(url).hostname
            return url.replace(f"://{own_host}/", f"://{self.hosts.get(language) or own_host}/", 1)
        if language == self.hidden:
            return url
        if not root:
            return f"{url}&lang={language}"
        if self.place == _LanguageIn.SUBDOMAIN:
            return url.replace("://www." if "://www." in root else "://", f"://{language}.", 1)
        return url.replace(root, f"{root}{self.folder_prefix}{language}/", 1)

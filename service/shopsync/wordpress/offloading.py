"""Works out the addresses of images that a plugin has moved to cloud storage, as far as the database tells them.

WP Offload Media, WP-Stateless and Media Cloud store each file's location. S3 Uploads stores none, since it moves the
whole uploads folder.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from msgspec import Struct

from shopsync.wordpress import php
from shopsync.wordpress.rows import PostRow

# An attachment's row in one of these tables is loaded among its meta, under the table's name.
OFFLOAD_MEDIA_TABLE, STATELESS_TABLE = "as3cf_items", "stateless_files"
# Those two plugins used these meta keys before they had tables, and still fall back on them.
_OFFLOAD_MEDIA_KEY, _STATELESS_KEY = "amazonS3_info", "sm_cloud"
_MEDIA_CLOUD_KEYS = ("_wp_attachment_metadata", "ilab_s3_info")
OFFLOADING_OPTIONS = (
    "active_plugins",
    "tantan_wordpress_s3",
    *("sm_mode", "wp_sm_version"),
    *("mcloud-tool-enabled-storage", "mcloud-storage-cdn-base", "mcloud_migration_last_version"),
)
_SCHEME = re.compile(r"^[a-zA-Z]*://")


class Offloading(Struct, frozen=True, kw_only=True):
    """The settings of the plugins that serve a shop's images. It holds no secrets, so it may be checksummed."""

    by_offload_media: bool = False
    by_stateless: bool = False
    by_media_cloud: bool = False
    by_s3_uploads: bool = False
    # These are WP Offload Media's scheme, its CDN's host, and the bucket's folder that stands for the uploads folder.
    scheme: str = "https"
    delivery_host: str = ""
    bucket_folder: str = ""
    # That folder is served at this address, if shopsync's settings or WordPress's options give one.
    folder_url: str = ""
    media_cloud_cdn: str = ""

    @classmethod
    def read(cls, options: Mapping[str, str], uploads_url: str | None) -> "Offloading":
        """Reads the plugins' settings from the site's options. `uploads_url` is shopsync's setting of that name."""
        active = [str(file) for file in php.stored_array(options.get("active_plugins")).values()]

        def is_active(folder: str) -> bool:
            return any(file.startswith(folder) for file in active)

        def is_deactivated(folder: str, version: object) -> bool:
            """Whether a plugin has run on this site, as its stored version shows, but is no longer listed as active.

            A plugin with no stored version may be active for a whole network, and so be unlisted.
            """
            return bool(version) and not is_active(folder)

        s3 = php.stored_array(options.get("tantan_wordpress_s3"))
        # With none of WP Offload Media's settings to go by, WordPress's own address for uploads is the best there is.
        folder_url = uploads_url or ("" if s3 else options.get("upload_url_path", ""))
        shop = urlsplit(options.get("siteurl", ""))
        cdn = options.get("mcloud-storage-cdn-base", "").rstrip("/")
        return cls(
            by_offload_media=php.truthy(s3.get("serve-from-s3", True))
            and not is_deactivated("amazon-s3-and-cloudfront", s3.get("post_meta_version")),
            by_stateless=options.get("sm_mode") not in ("disabled", "backup")
            and not is_deactivated("wp-stateless", options.get("wp_sm_version")),
            by_media_cloud=php.truthy(options.get("mcloud-tool-enabled-storage", is_active("ilab-media-tools")))
            and not is_deactivated("ilab-media-tools", options.get("mcloud_migration_last_version")),
            by_s3_uploads=is_active("s3-uploads") or is_active("S3-Uploads"),
            scheme="https" if shop.scheme == "https" or php.truthy(s3.get("force-https")) else "http",
            delivery_host=_delivery_host(s3),
            bucket_folder=str(s3.get("object-prefix", "wp-content/uploads")).strip("/"),
            folder_url=folder_url.rstrip("/") if urlsplit(folder_url).netloc != shop.netloc else "",
            media_cloud_cdn=_with_scheme(cdn) if cdn else "",
        )

    @property
    def meta_keys(self) -> tuple[str, ...]:
        """The meta keys that `address` needs.

        Every image has `_wp_attachment_metadata`, and it is long, so it is read only where Media Cloud runs.
        """
        return (_OFFLOAD_MEDIA_KEY, _STATELESS_KEY, *(_MEDIA_CLOUD_KEYS if self.by_media_cloud else ()))

    def address(self, attachment: PostRow) -> str | None:
        """Returns an attachment's address in cloud storage, or None if the shop serves the file itself."""
        meta = attachment.meta
        if self.by_media_cloud and (address := self._media_cloud_address(meta)):
            return address
        if self.by_offload_media and (OFFLOAD_MEDIA_TABLE in meta or _OFFLOAD_MEDIA_KEY in meta):
            stored = meta.get(OFFLOAD_MEDIA_TABLE, meta.get(_OFFLOAD_MEDIA_KEY))
            return self._offload_media_address(php.stored_array(stored))
        if self.by_stateless and (STATELESS_TABLE in meta or _STATELESS_KEY in meta):
            link = php.stored_array(meta.get(STATELESS_TABLE, meta.get(_STATELESS_KEY))).get("fileLink")
            return _with_scheme(str(link)) if link else None
        return None

    def _media_cloud_address(self, meta: Mapping[str, str | None]) -> str | None:
        for key in _MEDIA_CLOUD_KEYS:
            file = php.as_array(php.stored_array(meta.get(key)).get("s3"))
            if file.get("key") and self.media_cloud_cdn:
                return f"{self.media_cloud_cdn}/{file['key']}"
            if file.get("key") and file.get("url"):
                return _with_scheme(str(file["url"]).replace("//s3-.amazonaws", "//s3.amazonaws"))
        return None

    def _offload_media_address(self, file: Mapping[str, Any]) -> str | None:
        # A private file has only addresses that are signed, and expire.
        if not (file.get("bucket") and file.get("key")) or "private" in str(file.get("acl")):
            return None
        folder, slash, name = str(file["key"]).rpartition("/")
        path = folder + slash + (name if "%" in name else quote(name))
        if self.delivery_host:
            return f"{self.scheme}://{self.delivery_host}/{path}"
        if self.folder_url:
            return f"{self.folder_url}/{path.removeprefix(self.bucket_folder + '/')}"
        return f"{self.scheme}://{_bucket_root(file)}/{path}"


def _delivery_host(settings: Mapping[str, Any]) -> str:
    """Returns the host of the CDN in WP Offload Media's settings, or an empty text if none is used."""
    before_version_2_4 = settings.get("cloudfront") if settings.get("domain") == "cloudfront" else ""
    host = str(settings.get("delivery-domain", before_version_2_4) or "")
    is_used = (
        php.truthy(settings.get("enable-delivery-domain", True)) and settings.get("delivery-provider") != "storage"
    )
    return re.sub(r"[^a-zA-Z0-9.-]", "", _SCHEME.sub("", host)) if is_used else ""


def _bucket_root(file: Mapping[str, Any]) -> str:
    """Returns the address of a file's bucket at its provider, without a scheme."""
    bucket, region, provider = str(file["bucket"]), file.get("region"), file.get("provider")
    if provider == "gcp":
        host = "storage.googleapis.com"
    elif provider == "do":
        host = f"{region}.digitaloceanspaces.com" if region else "digitaloceanspaces.com"
    else:
        host = f"s3.{region}.amazonaws.com" if region and region != "us-east-1" else "s3.amazonaws.com"
    # The provider's certificate covers no host name with further dots.
    return f"{host}/{bucket}" if "." in bucket else f"{bucket}.{host}"


def _with_scheme(address: str) -> str:
    return address if _SCHEME.match(address) else f"https://{address.removeprefix('//')}"

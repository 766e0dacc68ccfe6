"""A shop whose products are a stand-in's, and whose wp/v2 and plugin are those of a real WordPress."""

import re
from urllib.parse import urlencode

import httpx

from tests.support.batch_shop import BatchShop
from tests.support.rest_shop import APPLICATION_PASSWORD, USER
from tests.support.wordpress import WordPress

_FORWARDED = re.compile(r"/wp-json(/(?:wp/v2|batch/v1|wc-shopsync/v1/unused-images).*)")
_ADD_USER = f"""
$id = wp_insert_user(['user_login' => '{USER}', 'user_pass' => wp_generate_password(), 'role' => 'administrator']);
WP_Application_Passwords::create_new_application_password($id, ['name' => 'shopsync']);
$passwords = get_user_meta($id, '_application_passwords', true);
$passwords[0]['password'] = wp_hash_password('{APPLICATION_PASSWORD.replace(" ", "")}');
update_user_meta($id, '_application_passwords', $passwords);
"""
_ADD_TAXONOMY = """add_action('init', function () {
    register_post_type('product', ['public' => true, 'show_in_rest' => true]);
    register_taxonomy('origin', 'product', ['hierarchical' => true, 'show_in_rest' => true, 'rest_base' => 'origins']);
});"""


class MediaShop(BatchShop):
    """It checks and lists products' images as WooCommerce 10.9 does."""

    def __init__(self, folder, mariadb):
        super().__init__()
        self.wordpress = WordPress(folder, mariadb)
        self.wordpress.constants["WP_ENVIRONMENT_TYPE"] = "local"
        self.wordpress.php(_ADD_USER)
        self.wordpress.start()
        self.site = self.wordpress.site
        self._has_product_posts = False
        # A small ID is also some option's value, and so would count as in use.
        self.site.sql("ALTER TABLE wp_posts AUTO_INCREMENT = 7001; ALTER TABLE wp_terms AUTO_INCREMENT = 7001")
        for id_ in self.products.keys() - {15, 16, 17}:
            del self.products[id_]
        for product in (*self.products.values(), self.blank):
            product["images"] = []

    @property
    def settings(self):
        """Without the key, which only a real WooCommerce would take for the plugin's routes."""
        return {"url": self.address, "username": USER, "application_password": APPLICATION_PASSWORD}

    def _is_signed_in(self, request):
        return request.path == "/wp-json/" or super()._is_signed_in(request)

    def __exit__(self, *_):
        super().__exit__()
        self.wordpress.stop()
        self.site.drop()

    def answer(self, request):
        if route := _FORWARDED.fullmatch(request.path):
            headers = {name: value for name, value in request.headers.items() if name != "host"}
            url = f"{self.wordpress.address}/?{urlencode({'rest_route': route[1], **request.query})}"
            reply = httpx.request(request.method, url, headers=headers, content=request.body, verify=False)
            kept = {name: reply.headers[name] for name in ("Content-Type", "X-WP-Total") if name in reply.headers}
            return reply.status_code, kept, reply.content
        if "images" in request.query.get("_fields", "") and any(one["images"] for one in self.products.values()):
            existing = self.attachments()
            for product in self.products.values():
                product["images"] = [image for image in product["images"] if image["id"] in existing]
        return super().answer(request)

    def _save(self, stored, values, blank):
        if values.get("images") and (lacking := {one["id"] for one in values["images"]} - self.attachments().keys()):
            error = {"code": "woocommerce_product_invalid_image_id", "message": f"#{min(lacking)} is an invalid ID."}
            return {"id": values.get("id", 0), "error": error}
        reply = super()._save(stored, values, blank)
        if self._has_product_posts:
            self.site.sql(
                f"SET sql_mode = ''; INSERT IGNORE INTO wp_posts (ID, post_type) VALUES ({reply['id']}, 'product')"
            )
        return reply

    def add_taxonomy(self):
        """Gives products the taxonomy origin, and from now on a post in WordPress."""
        self._has_product_posts = True
        self.products.clear()
        self.add_code(_ADD_TAXONOMY)

    def attachments(self):
        """Their titles by ID."""
        return {int(id_): title for id_, title in self.site.sql(_ATTACHMENTS)}

    def shown(self, sku):
        """The titles of a product's images."""
        (product,) = (one for one in self.products.values() if one["sku"] == sku)
        titles = self.attachments()
        return [titles[image["id"]] for image in product["images"] if image["id"] in titles]

    def files(self):
        return sorted(path.name for path in self.wordpress.uploads.rglob("*.*"))

    def uploads(self):
        """The requests that have carried a file."""
        return [one for one in self.requests if "content-disposition" in one.headers]

    def add_code(self, php):
        (self.wordpress.folder / "wp-content/mu-plugins/own.php").write_text(f"<?php {php}")


_ATTACHMENTS = "SELECT ID, post_title FROM wp_posts WHERE post_type = 'attachment'"

"""Stand-ins for a WooCommerce that is mirrored into through REST."""

import json

from tests.support.batch_shop import PRODUCTS, BatchShop
from tests.support.web import json_reply

SOURCE_KEY = "_shopsync_products_id"
_PLUGIN = "wc-shopsync/v1/mirror"
_TERMS = "wp_terms JOIN wp_term_taxonomy USING (term_id)"
_COLUMNS = (
    "post_type post_status post_title post_name post_content post_excerpt post_parent menu_order comment_status"
    " post_date post_date_gmt post_modified_gmt"
)


class Outlet(BatchShop):
    """It starts with no products, lacks our plugin, and takes simple products."""

    def __init__(self):
        super().__init__()
        for route, members in self.lists.items():
            if route.startswith("wc/") and route != f"{PRODUCTS}/categories":
                members.clear()
        self.blank["global_unique_id"] = ""

    def answer(self, request):
        if request.query.get("_method") == "OPTIONS" and request.path.endswith(PRODUCTS):
            fields = {"type": {"enum": ["simple", "variable"]}, "stock_quantity": {"type": "integer"}}
            return json_reply({"schema": {"properties": fields}})
        return super().answer(request)

    def _save(self, stored, values, blank):
        if values.get("sku") and any(one["sku"] == values["sku"] for one in stored.values()):
            return {"id": 0, "error": {"code": "product_invalid_sku", "message": "Invalid or duplicated SKU."}}
        return super()._save(stored, values, blank)

    def _is_signed_in(self, request):
        return request.path == "/wp-json/" or super()._is_signed_in(request)

    def copies(self):
        """Products by the shop's IDs. It fails if one has a twin."""
        found = {
            int(row["value"]): one
            for one in self.products.values()
            for row in one["meta_data"]
            if row["key"] == SOURCE_KEY
        }
        assert len(found) == len(self.products)
        return found

    def sent(self):
        """The members of the batches since the last call."""
        batches, self.batches = self.batches, []
        return [one for batch in batches for one in batch]


class OutletWithPlugin(Outlet):
    """Shows what a site's tables have now, as our plugin does. It notes what it is sent, and stores none of it."""

    def __init__(self, site):
        super().__init__()
        self._site, self._sent = site, []
        options = {
            one["option_name"]: one["option_value"] for one in self._rows("option_name option_value", "wp_options")
        }
        registered = {"post_types": [], "taxonomies": [], "product_types": ["simple", "variable"]}
        self.objects[_PLUGIN] = {"options": options, "registered": registered, "has_woocommerce": True}
        self.objects[f"{_PLUGIN}/options"] = {"options": {}}
        self._list_terms()
        self._list_posts()

    def _rows(self, columns, source):
        pairs = ", ".join(f"'{name}', {name}" for name in columns.split())
        rows = self._site.sql(f"SELECT HEX(JSON_OBJECT({pairs})) FROM {source}")
        return [json.loads(bytes.fromhex(row).replace(b'.000000"', b'"')) for (row,) in rows]

    def _list_terms(self):
        routes = {"product_cat": "categories", "product_tag": "tags", "product_brand": "brands"}
        routes["product_shipping_class"] = "shipping_classes"
        columns = "attribute_id attribute_name attribute_label attribute_orderby attribute_public"
        for attribute in self._rows(columns, "wp_woocommerce_attribute_taxonomies"):
            id_, slug, name, order, public = map(attribute.get, columns.split())
            described = {"id": id_, "slug": f"pa_{slug}", "name": name, "order_by": order, "has_archives": public}
            self.objects[f"{PRODUCTS}/attributes"].append(described)
            routes[f"pa_{slug}"] = f"attributes/{id_}/terms"
        terms, meta = (
            self._rows("term_id taxonomy name slug parent description", _TERMS),
            self._rows("term_id meta_key meta_value", "wp_termmeta"),
        )
        for term in terms:
            own = {row["meta_key"]: row["meta_value"] for row in meta if row["term_id"] == term["term_id"]}
            term |= {"id": term["term_id"], "shopsync_row": {"meta": own}}
        for taxonomy, route in routes.items():
            self.lists[f"{PRODUCTS}/{route}"] = {one["id"]: one for one in terms if one["taxonomy"] == taxonomy}

    def _list_posts(self):
        meta = self._rows("post_id meta_key meta_value", "wp_postmeta ORDER BY meta_id")
        links = self._rows(
            "object_id taxonomy term_id slug", f"{_TERMS} JOIN wp_term_relationships USING (term_taxonomy_id)"
        )
        for post in self._rows(f"ID {_COLUMNS}", "wp_posts WHERE post_type LIKE 'product%'"):
            id_, parent = post["ID"], post["post_parent"]
            terms = [[one["taxonomy"], one["term_id"], one["slug"]] for one in links if one["object_id"] == id_]
            own = [[one["meta_key"], one["meta_value"]] for one in meta if one["post_id"] == id_]
            kind = next((slug for taxonomy, _, slug in terms if taxonomy == "product_type"), "variation")
            reply = {"id": id_, "parent_id": parent, "type": kind, "status": post["post_status"], "date_modified": ""}
            reply["date_modified_gmt"] = post["post_modified_gmt"].replace(" ", "T")
            reply["shopsync_row"] = {"columns": post, "meta": own, "terms": terms}
            (self.variations if parent else self.products)[id_] = reply

    def _write(self, request, route):
        body = json.loads(request.body)
        if route.startswith(_PLUGIN):
            return json_reply({"saved": len(body["options"])})
        self._sent += [(route, one) for one in (*body["create"], *body["update"])]
        return json_reply({"update": [(self.products | self.variations)[one["id"]] for one in body["update"]]})

    def changes(self):
        """The route and fields of each member since the last call, apart from shopsync's own bookkeeping."""
        sent, self._sent = self._sent, []
        for _, one in sent:
            one["meta_data"] = [row for row in one.get("meta_data", ()) if not row["key"].startswith("_shopsync_")]
            del one["_fields"], one["shopsync_row"]["token"]
        filled = [(route, {name: value for name, value in one.items() if value not in ([], {})}) for route, one in sent]
        return [(route, one) for route, one in filled if one.keys() > {"id"}]

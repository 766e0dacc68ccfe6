"""A small made-up shop, in a SQLite file with WordPress's tables."""

import sqlite3
from pathlib import Path
from typing import Any

import phpserialize

from shopsync.wordpress.site import sqlite_schema

_PRICES_BY_CATEGORY = {
    "Food > Coffee": {"Espresso blend": "12.50", "Filter roast": "11.00", "Decaf beans": "13.20"},
    "Food > Tea": {"Mountain tea": "6.40", "Smoked black tea": "8.90", "Green tea": "7.10"},
    "Kitchen": {"Hand grinder": "49.00", "Pour-over kettle": "39.90", "Paper filters": "3.50"},
}
_PRACTICES = {"Harbour Clinic": "Gdańsk", "Olive Tree Practice": "Αθήνα", "North Street Studio": "Leeds"}


def empty_site(file: Path, address: str) -> sqlite3.Connection:
    """Creates a SQLite file with WordPress's tables and a few options, and returns a connection to it."""
    database = sqlite3.connect(file, isolation_level=None)
    database.executescript(f"PRAGMA journal_mode=WAL; BEGIN; {sqlite_schema()} COMMIT;")
    options = {"siteurl": address, "permalink_structure": "/%postname%/", "timezone_string": "UTC"}
    options["woocommerce_currency"] = "EUR"
    database.executemany("INSERT INTO wp_options (option_name, option_value) VALUES (?, ?)", options.items())
    return database


class SampleShop:
    """Creates the demo's products and `practitioner` posts, and edits them by SQL. `ids` has their IDs by title."""

    def __init__(self, file: Path) -> None:
        self._database = empty_site(file, "https://shop.example")
        self._database.execute("BEGIN")
        self._terms: dict[tuple[str, str], int] = {}
        self.ids: dict[str, int] = {}
        self._add_products()
        self._add_apron()
        self._add_practices()
        self._database.commit()

    def close(self) -> None:
        self._database.close()

    def set_meta(self, title: str, **meta: str) -> None:
        rows = [(value, self.ids[title], key) for key, value in meta.items()]
        self._database.executemany("UPDATE wp_postmeta SET meta_value = ? WHERE post_id = ? AND meta_key = ?", rows)

    def set_status(self, title: str, status: str) -> None:
        self._database.execute("UPDATE wp_posts SET post_status = ? WHERE ID = ?", (status, self.ids[title]))

    def delete(self, title: str) -> None:
        self._database.execute("DELETE FROM wp_posts WHERE ID = ?", (self.ids[title],))

    def _add_products(self) -> None:
        for category, prices_by_title in _PRICES_BY_CATEGORY.items():
            for title, price in prices_by_title.items():
                self._add_post("product", title, self._product_meta(price), {"product_cat": [category]})
        self._add_post("product", "Spring blend", self._product_meta("14.00"), {}, post_status="draft")

    def _add_apron(self) -> None:
        """Adds the one variable product, with a variation for each of two sizes."""
        prices = {"Small": "24.00", "Large": "27.00"}
        self._insert("woocommerce_attribute_taxonomies", attribute_name="size", attribute_label="Size")
        size = {"name": "pa_size", "value": "", "position": 0, "is_visible": 1, "is_variation": 1, "is_taxonomy": 1}
        terms = {"product_type": ["variable"], "product_cat": ["Kitchen"], "pa_size": list(prices)}
        apron = self._add_post("product", "Apron", {"_product_attributes": {"pa_size": size}}, terms)
        for name, price in prices.items():
            meta = {**self._product_meta(price), "attribute_pa_size": _slug(name)}
            self._add_post("product_variation", f"Apron {name}", meta, {}, post_parent=apron)

    def _add_practices(self) -> None:
        for title, city in _PRACTICES.items():
            meta = {"city": city, "session_formats": ["online", "in person"], "billing_email": "private@shop.example"}
            self._add_post("practitioner", title, meta, {"specialty": ["Therapy > Physiotherapy"]})

    def _product_meta(self, price: str) -> dict[str, Any]:
        stock = {"_manage_stock": "yes", "_stock": "25", "_stock_status": "instock"}
        return {"_sku": f"DEMO-{len(self.ids) + 1}", "_price": price, "_regular_price": price, "_cost": "1.00", **stock}

    def _add_post(
        self, kind: str, title: str, meta: dict[str, Any], terms: dict[str, list[str]], **columns: Any
    ) -> int:
        content = f"<p>{title}, made up for the demo.</p>"
        post_id = self.ids[title] = self._insert(
            "posts", post_type=kind, post_title=title, post_name=_slug(title), post_content=content, **columns
        )
        for key, value in meta.items():
            stored = value if isinstance(value, str) else phpserialize.dumps(value).decode()
            self._insert("postmeta", post_id=post_id, meta_key=key, meta_value=stored)
        for taxonomy, paths in terms.items():
            for path in paths:
                self._insert("term_relationships", object_id=post_id, term_taxonomy_id=self._term(taxonomy, path))
        return post_id

    def _term(self, taxonomy: str, path: str) -> int:
        """Returns the ID of the term at a path such as "Food > Tea", creating it and its ancestors if need be."""
        if path and (taxonomy, path) not in self._terms:
            above, _, name = path.rpartition(" > ")
            parent = self._term(taxonomy, above)
            term_id = self._terms[taxonomy, path] = self._insert("terms", name=name, slug=_slug(name))
            self._insert("term_taxonomy", term_taxonomy_id=term_id, term_id=term_id, taxonomy=taxonomy, parent=parent)
        return self._terms.get((taxonomy, path), 0)

    def _insert(self, table: str, **values: Any) -> int:
        statement = f"INSERT INTO wp_{table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self._database.execute(statement, tuple(values.values())).lastrowid or 0


def _slug(name: str) -> str:
    return name.lower().replace(" ", "-")

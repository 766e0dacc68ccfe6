"""A recorded shop in a database of its own, which shopsync may only SELECT from."""

import json
import re
import secrets
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import phpserialize

RECORDINGS = Path(__file__).parents[1] / "recordings"
PASSWORD = "shop-database-password"
_TABLE = re.compile(r"^CREATE TABLE (`\w+`).*?;$", re.MULTILINE | re.DOTALL)


def recording(name):
    text = (RECORDINGS / name).read_text(encoding="utf-8")
    return json.loads(text) if name.endswith(".json") else text


@cache
def _copying_script(mariadb, dump):
    """Loads a recording into a database that is kept, and gives the SQL that makes a copy of its tables.

    To fill an empty table from another, with no checks, takes half as long as to load the recording again.
    """
    original, text = f"recording_{secrets.token_hex(4)}", recording(dump)
    mariadb.sql(f"CREATE DATABASE {original}; USE {original}; SET autocommit = 0;\n{text}\nCOMMIT;")
    statements = ["SET sql_mode = '', unique_checks = 0, foreign_key_checks = 0;"]
    for table in _TABLE.finditer(text):
        statements += [table[0], f"INSERT INTO {table[1]} SELECT * FROM {original}.{table[1]};"]
    return "\n".join(statements)


def literal(value):
    if isinstance(value, list | dict):
        value = phpserialize.dumps(value).decode()
    return "NULL" if value is None else "'" + str(value).replace("\\", "\\\\").replace("'", "''") + "'"


def listed(ids):
    return f"({','.join(map(str, ids))})"


def set_options(site, **options):
    """Sets WooCommerce's options, named without their prefix."""
    for name, value in options.items():
        site.set_option(f"woocommerce_{name}", value)


class Shop:
    def __init__(self, mariadb, dump="shop.sql"):
        self.mariadb = mariadb
        self.database = f"shop_{secrets.token_hex(4)}"
        self.url = mariadb.url(self.database, f"{self.database}:{PASSWORD}")
        self.settings = {"database_url": self.url}
        user = f"{self.database}@'127.0.0.1'"
        mariadb.sql(f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'; GRANT SELECT ON {self.database}.* TO {user}")
        self.load(dump)

    def load(self, dump):
        name, script = self.database, _copying_script(self.mariadb, dump) if dump else ""
        self.mariadb.sql(f"DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name}; USE {name};\n{script}")

    def sql(self, script):
        return self.mariadb.sql(f"SET SESSION sql_mode = ''; {script}", self.database)

    def grow(self, copies):
        """By 70 public products a copy."""
        self.sql(f"SET @copies = {copies};\n{recording('grow.sql')}")

    def keep_only(self, *ids):
        """Deletes every other product and profile, for a test that needs only a few. Variations stay with theirs."""
        self.sql(
            "DELETE FROM wp_posts WHERE post_type IN ('product', 'product_variation', 'practitioner')"
            f" AND ID NOT IN {listed(ids)} AND post_parent NOT IN {listed(ids)}"
        )

    def set_meta(self, post_id, **meta):
        keys = ", ".join(map(literal, meta))
        rows = ", ".join(f"({post_id}, {literal(key)}, {literal(value)})" for key, value in meta.items())
        self.sql(
            f"BEGIN; DELETE FROM wp_postmeta WHERE post_id = {post_id} AND meta_key IN ({keys});"
            f" INSERT INTO wp_postmeta (post_id, meta_key, meta_value) VALUES {rows}; COMMIT"
        )

    def set_price(self, post_id, price):
        self.set_meta(post_id, _price=price, _regular_price=price)

    def set_post(self, post_id, **columns):
        changes = ", ".join(f"{name} = {literal(value)}" for name, value in columns.items())
        self.sql(f"UPDATE wp_posts SET {changes} WHERE ID = {post_id}")

    def set_option(self, name, value):
        self.sql(f"UPDATE wp_options SET option_value = {literal(value)} WHERE option_name = '{name}'")

    def delete(self, ids):
        """For good, as far as a reader can tell. `restore` brings them back."""
        self.sql(
            "CREATE TABLE IF NOT EXISTS deleted LIKE wp_posts;"
            f" INSERT INTO deleted SELECT * FROM wp_posts WHERE ID IN {listed(ids)};"
            f" DELETE FROM wp_posts WHERE ID IN {listed(ids)}"
        )

    def restore(self, ids):
        self.sql(
            f"INSERT INTO wp_posts SELECT * FROM deleted WHERE ID IN {listed(ids)};"
            f" DELETE FROM deleted WHERE ID IN {listed(ids)}"
        )

    def public_ids(self, post_type="product"):
        is_public = "post_status = 'publish' AND post_password = ''"
        rows = self.sql(f"SELECT ID FROM wp_posts WHERE post_type = '{post_type}' AND {is_public}")
        return {int(row[0]) for row in rows}

    @contextmanager
    def locked(self):
        """Whoever reads its posts meanwhile has to wait."""
        command = [*self.mariadb.client("mariadb"), "--unbuffered", self.database]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
            print("LOCK TABLES wp_posts WRITE; SELECT 1;", file=session.stdin, flush=True)
            session.stdout.readline()
            yield

    def set_reachable(self, reachable):
        self.mariadb.sql(f"ALTER USER {self.database}@'127.0.0.1' ACCOUNT {'UNLOCK' if reachable else 'LOCK'}")
        if not reachable:
            self.mariadb.disconnect(self.database)

    def drop(self):
        self.mariadb.sql(f"DROP DATABASE IF EXISTS {self.database}")

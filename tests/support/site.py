"""A recorded site that shopsync may write to, and a host for a shop's images."""

import json
from datetime import UTC
from io import BytesIO

from PIL import Image

from shopsync.features.mirrors.feature import MirrorFeature
from shopsync.runs.gate.limits import Limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.job import Job
from shopsync.writer.gating import Gating
from tests.support.shop import Shop, literal
from tests.support.web import Site

PLUGIN_SECRET = "plugin-secret-for-tests"


class WritableSite(Shop):
    def __init__(self, mariadb, dump="empty-site.sql"):
        super().__init__(mariadb, dump)
        mariadb.sql(f"GRANT INSERT, UPDATE, DELETE ON {self.database}.* TO {self.database}@'127.0.0.1'")

    def drop(self):
        # A worker in the test's own loop may be frozen in the middle of a transaction.
        self.mariadb.disconnect(self.database)
        super().drop()

    def value(self, query):
        """The one value that a query gives, or None."""
        rows = self.sql(f"SELECT JSON_ARRAY(({query}))")
        text = rows[0][0].replace('.000000"]', '"]')  # in JSON, MySQL gives every time its microseconds
        return json.loads(text.replace("\\\\", "\\"))[0]

    def column(self, post_id, name):
        return self.value(f"SELECT {name} FROM wp_posts WHERE ID = {post_id}")

    def meta(self, post_id, key):
        values = (
            f"SELECT GROUP_CONCAT(meta_value ORDER BY meta_id SEPARATOR ' ') FROM wp_postmeta WHERE post_id = {post_id}"
        )
        return self.value(f"{values} AND meta_key = {literal(key)}")

    def copies(self, collection="products"):
        """Post IDs by the source's."""
        rows = self.sql(f"SELECT meta_value, post_id FROM wp_postmeta WHERE meta_key = '_shopsync_{collection}_id'")
        assert len({row[0] for row in rows}) == len(rows)
        return {int(source_id): int(post_id) for source_id, post_id in rows}

    def terms(self, post_id, taxonomy):
        rows = self.sql(
            "SELECT name FROM wp_term_relationships JOIN wp_term_taxonomy USING (term_taxonomy_id)"
            f" JOIN wp_terms USING (term_id) WHERE object_id = {post_id} AND taxonomy = '{taxonomy}'"
        )
        return {row[0] for row in rows}

    def count(self, post_type, status="publish"):
        return self.value(f"SELECT COUNT(*) FROM wp_posts WHERE post_type = '{post_type}' AND post_status = '{status}'")

    def add_post(self, post_type, slug, title="Old title", status="publish", **meta):
        rows = self.sql(
            "INSERT INTO wp_posts (post_type, post_name, post_title, post_status)"
            f" VALUES ('{post_type}', '{slug}', {literal(title)}, '{status}'); SELECT LAST_INSERT_ID()"
        )
        if meta:
            self.set_meta(int(rows[0][0]), **meta)
        return int(rows[0][0])

    def put_option(self, name, value):
        self.sql(f"REPLACE INTO wp_options (option_name, option_value) VALUES ('{name}', {literal(value)})")

    def checksums(self):
        return self.sql(f"CHECKSUM TABLE {', '.join(row[0] for row in self.sql('SHOW TABLES'))}")


async def with_writer(hub, work):
    """Call `work(writer, lease)` in a run, then do the chores. Gives the run and what `work` gave."""
    mirror, outcome = hub.service.features.named(MirrorFeature, "blog").mirror, []

    async def step(lease):
        outcome.append(await work(mirror.writer, lease))
        await mirror.upkeep.finish(lease)

    job = hub.service.jobs["test"] = Job("test", step, None, UTC, 1)
    await hub.service.runs.register(job)
    return await hub.run("test"), outcome[0] if outcome else None


async def write(hub, *changes):
    """Through a gate with no limits."""

    def work(writer, lease):
        return writer.write(changes, lease, gating=Gating(Screening(writer.gate_for("test", "", Limits({})), lease)))

    hub.last_run, results = await with_writer(hub, work)
    assert hub.last_run.state == "done", hub.last_run.message
    return results


def picture(size=(900, 600), kind="PNG", **options):
    data = BytesIO()
    Image.linear_gradient("L").resize(size).convert("RGB").save(data, kind, **options)
    return data.getvalue()


def show_in_turn(site, image_id):
    """Has the site show an image in one way after another, and yields each. The last, None, only seems to show it."""
    url = f"https://site.example/uploads/{site.meta(image_id, '_wp_attached_file')}"
    page = site.add_post("page", "own", _elementor_data=json.dumps({"url": url}).replace("/", "\\/"))
    yield "a layout"
    site.set_post(page, post_status="draft")
    site.put_option("site_logo", image_id)
    yield "the logo"
    site.put_option("site_logo", "")
    site.put_option("email_header", url)
    yield "an option"
    site.put_option("email_header", "")
    field = site.add_post("acf-field", "field_1")
    site.set_post(field, post_content='a:1:{s:4:"type";s:5:"image";}')
    site.add_post("page", "other", hero=image_id, _hero="field_1")
    yield "a field"
    site.set_post(field, post_content='a:1:{s:4:"type";s:6:"number";}')
    site.put_option("_transient_cache", url)
    yield None


class ImageHost(Site):
    def serve_for(self, shop):
        shop.set_option("upload_url_path", f"{self.address}/uploads")
        return self

    def answer(self, request):
        return 200, {"Content-Type": "image/png"}, picture()

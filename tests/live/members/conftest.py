import pytest

from tests.live.members.people import Customer, MembersShop
from tests.support.repository import ROOT

RECORDING = ROOT / "tests/recordings/shop.sql"
# Added to each recorded ID, to keep it clear of the running shop's.
SHIFT = 1_000_000
FIRST_RECORDED = SHIFT + 168
COPY = f"""
DELETE FROM recorded_posts WHERE post_type NOT IN ('practitioner', 'attachment');
DELETE FROM recorded_term_taxonomy WHERE taxonomy RLIKE '^(pa_|product_|category)';
UPDATE recorded_posts SET ID = ID + {SHIFT};
INSERT INTO wp_posts SELECT * FROM recorded_posts;
INSERT INTO wp_postmeta (post_id, meta_key, meta_value)
    SELECT ID, meta_key, IF(meta_key = '_thumbnail_id', CONCAT(meta_value + {SHIFT}), meta_value)
    FROM recorded_postmeta JOIN recorded_posts ON ID = post_id + {SHIFT};
INSERT INTO wp_terms SELECT term_id + {SHIFT}, name, slug, 0
    FROM recorded_terms JOIN recorded_term_taxonomy USING (term_id);
INSERT INTO wp_term_taxonomy
    SELECT term_taxonomy_id + {SHIFT}, term_id + {SHIFT}, taxonomy, description, IF(parent, parent + {SHIFT}, 0), count
    FROM recorded_term_taxonomy;
INSERT INTO wp_term_relationships SELECT object_id + {SHIFT}, term_taxonomy_id + {SHIFT}, 0
    FROM recorded_term_relationships JOIN recorded_term_taxonomy USING (term_taxonomy_id);
"""


@pytest.fixture(scope="package")
def live():
    return MembersShop()


@pytest.fixture
def ann(live):
    with Customer(live) as customer:
        yield customer


@pytest.fixture(scope="package")
def recorded(live):
    """The IDs of the recorded shop's 40 profiles, copied in as rows, like those of a site from before the plugin."""
    if not live.sql(f"SELECT 1 FROM wp_posts WHERE ID = {FIRST_RECORDED}"):
        live.sql(RECORDING.read_text().replace("`wp_", "`recorded_") + COPY)
    return range(FIRST_RECORDED, FIRST_RECORDED + 40)

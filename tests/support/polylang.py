"""Languages and translations, as Polylang stores them."""

from tests.support.shop import literal

LINKED = "FROM wp_term_relationships JOIN wp_term_taxonomy USING (term_taxonomy_id) JOIN wp_terms USING (term_id)"


def set_languages(site, taxonomy="language", **ids):
    """As Polylang labels posts, or terms, and links them as each other's translations."""
    groups, prefix = ("post_translations", "") if taxonomy == "language" else ("term_translations", "pll_")
    members = ", ".join(map(str, ids.values()))
    site.sql(f"DELETE wp_term_relationships {LINKED} WHERE object_id IN ({members}) AND taxonomy = '{taxonomy}'")
    site.sql(f"DELETE wp_term_relationships {LINKED} WHERE object_id IN ({members}) AND taxonomy = '{groups}'")
    group = add_term(site, groups, f"pll_{members}", description=ids)
    for code, id_ in ids.items():
        site.sql(
            f"INSERT INTO wp_term_relationships (object_id, term_taxonomy_id) SELECT {id_}, term_taxonomy_id"
            " FROM wp_term_taxonomy JOIN wp_terms USING (term_id)"
            f" WHERE term_id = {group} OR (taxonomy = '{taxonomy}' AND slug = '{prefix}{code}')"
        )


def add_term(site, taxonomy, name, *, of=(), description=""):
    """Its slug is its name, whatever other terms have."""
    links = "".join(f"INSERT INTO wp_term_relationships VALUES ({post_id}, LAST_INSERT_ID(), 0);" for post_id in of)
    return int(
        site.sql(
            f"INSERT INTO wp_terms (name, slug) VALUES ('{name}', '{name}'); SET @id = LAST_INSERT_ID();"
            " INSERT INTO wp_term_taxonomy (term_id, taxonomy, description)"
            f" VALUES (@id, '{taxonomy}', {literal(description)}); {links} SELECT @id"
        )[0][0]
    )

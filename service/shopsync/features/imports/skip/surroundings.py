"""Takes a digest of all that a row's outcome depends on, apart from the row, its product, open orders and the clock."""

from importlib.metadata import version

from shopsync.features.imports.apply.taxes import load_tax_classes
from shopsync.settings import Settings
from shopsync.settings.values import short_digest
from shopsync.writer.batch import Batch
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.target import Target

# The counts of terms are left out, since every sale may move them.
_TERMS = (
    "SELECT SUM(CRC32(CRC32(CONCAT_WS(':', term_id, term_taxonomy_id, taxonomy, parent, name, slug))))"
    " FROM {terms} JOIN {term_taxonomy} USING (term_id)"
)
_TERM_META = (
    "SELECT SUM(CRC32(CRC32(CONCAT_WS(':', meta_id, term_id, meta_key, meta_value)))) FROM {termmeta}"
    " WHERE meta_key = 'order' OR meta_key LIKE ? ESCAPE '!'"
)


async def digest_of_surroundings(settings: Settings, name: str, target: Target, rates: str) -> str:
    """Covers shopsync's version and settings, the rates, and the shop's options, attributes, terms and tax classes."""
    ours = version("shopsync"), settings.digest_of("imports", "conventions", "pricing", "repricing"), rates
    schema, taxes = await target.check(), await load_tax_classes(target, settings.imports[name])
    async with target.reading() as sql:
        batch = await Batch.begin(sql, schema, target.source_key_index)
        terms = await sql.rows(_TERMS), await sql.rows(_TERM_META, OWN_PREFIX.replace("_", "!_") + "%")
    site = [sorted(one.items()) for one in (batch.options, batch.site.attributes, taxes)]
    return short_digest(repr((ours, target.address, site, terms)))

"""The grocer of deploy/examples/grocery.toml: its settings, and made-up files in its two layouts."""

import csv
import io
import random
import tomllib
from xml.sax.saxutils import escape, quoteattr

import msgspec

from shopsync.app.cli import importing, writing
from tests.support.hub import RARELY
from tests.support.repository import ROOT
from tests.support.shop import RECORDINGS, literal, recording

EXAMPLE = ROOT / "deploy/examples/grocery.toml"
FILES = RECORDINGS / "imports"
COLUMNS = ("EAN", "Nazwa", "Cena", "Kategoria", "Marka", "Cechy", "Opis")
_WORDS = ("Żurek śląski", "Pączek z różą", "Ser & szynka", "Mąka źródlana", "Śledź w śmietanie", "Chleb żytni")


def gtin(number):
    digits = f"59102{number:07d}"
    return digits + str(-sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits)) % 10)


def article(number, **cells):
    """A row of the catalogue."""
    row = {"EAN": gtin(number), "Nazwa": f"Żurek śląski {number}", "Cena": "10,00", "Kategoria": "Żywność > Zupy"}
    return row | cells


def item(number, **elements):
    """An item of the till's export. A list repeats an element, and None leaves it out."""
    return {
        "Kod": f"POS-{number}",
        "Nazwa": f"ŻUREK {number}",
        "EAN": gtin(number),
        "Stan": "10,000",
        "Cena": "12,00",
    } | elements


def catalogue_text(rows, columns=COLUMNS):
    writer = csv.DictWriter(text := io.StringIO(), columns, delimiter=";")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def table(*rows):
    """As CSV."""
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def _element(name, value):
    if isinstance(value, list):
        return "".join(_element(name, one) for one in value)
    if isinstance(value, dict):
        attributes = "".join(f" {key[1:]}={quoteattr(one)}" for key, one in value.items() if key[0] == "@")
        inside = "".join(_element(key, one) for key, one in value.items() if key[0] != "@")
        text = f"<{name}{attributes}>{inside}</{name}>"
    else:
        text = "" if value is None else f"<{name}>{escape(str(value))}</{name}>"
    return f"<KodyKreskowe>{text}</KodyKreskowe>" if name == "EAN" else text


def pos_text(items):
    lines = "".join(f"{_element('Towar', one)}\n" for one in items)
    return f'<?xml version="1.0" encoding="ISO-8859-2"?>\n<Eksport>\n{lines}</Eksport>\n'


def _usual_cents(number):
    return 1000 + number % 9000


def _amount(cents):
    return f"{cents // 100},{cents % 100:02d}"


def many_articles(count, seed=1):
    chance = random.Random(seed)
    for number in range(1, count + 1):
        aisle = chance.randrange(300)
        yield article(
            number,
            Nazwa=f"{chance.choice(_WORDS)} {number}",
            Cena=_amount(_usual_cents(number)),
            Kategoria=f"Dział {aisle // 60} > Regał {aisle // 10} > Półka {aisle}",
            Marka=f"Łąka {chance.randrange(400)}",
            Cechy=",".join(chance.sample(["vegan", "frozen", "organic", "18+"], chance.randrange(3))),
            Opis=f"Opis {number}.\n" + "Druga linia, zażółć gęślą jaźń. " * chance.randrange(1, 10),
        )


def many_items(count, day, notes=0):
    """Every price and stock differs from the day before. `notes` adds elements that no field uses."""
    for number in range(1, count + 1):
        price = _usual_cents(number) + 7 * (day + 1)
        elements = {"Stan": f"{1 + (number + day) % 80},000", "Cena": _amount(price)}
        if number % 20 == 0:
            elements["Promocja"] = {"@symbol": "TYDZ", "@od": "2026-07-01", "@do": "2035-10-28"}
            elements["Promocja"] |= {
                "Cena": _amount(_usual_cents(number) - 200),
                "NajnizszaCena": _amount(_usual_cents(number)),
            }
        yield item(number, **elements, **{f"Pole{place}": f"wartość {number}" for place in range(notes)})


class Grocer:
    """A hub with the example's imports, on a shop that it may write to."""

    def __init__(self, hub):
        self.hub, self.shop = hub, hub.shop
        example = tomllib.loads(EXAMPLE.read_text())
        self.imports, self.conventions = example["imports"], example["conventions"]
        hub.settings |= {"imports": self.imports, "conventions": self.conventions, "collections": {}}
        (incoming := hub.folder / "incoming").mkdir()
        self.incoming = incoming
        for one in self.imports.values():
            one["schedule"], one["source"]["settle_seconds"] = RARELY, 0
        self.service = hub.current

    def save(self, content, name="file", encoding="utf-8"):
        file = self.hub.folder / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return file

    async def run(self, name, file=None, *, replay=None, dry_run=False, state="done"):
        """`file` is a path, or its content."""
        file = self.save(file) if isinstance(file, str | bytes) else file
        run = await importing.import_file(await self.service(), name, file, replay=replay, dry_run=dry_run, report=None)
        assert run.state == state, run.message
        return run

    async def catalogue(self, rows, **options):
        return await self.run("catalogue", catalogue_text(rows).encode("cp1250"), **options)

    async def pos(self, items, **options):
        return await self.run("pos", pos_text(items).encode("iso-8859-2"), **options)

    async def approve(self, run):
        return await writing.approve(await self.service(), run.id)

    async def undo(self, run):
        return await writing.undo(await self.service(), run.id, dry_run=False, only=())

    def id_of(self, number, key="_global_unique_id"):
        value = gtin(number) if isinstance(number, int) else number
        return self.shop.value(
            f"SELECT post_id FROM wp_postmeta WHERE meta_key = '{key}' AND meta_value = {literal(value)}"
        )

    def meta(self, number, key):
        return self.shop.meta(self.id_of(number), key)

    def terms(self, number, taxonomy="product_cat"):
        return self.shop.terms(self.id_of(number), taxonomy)

    def title(self, number):
        return self.shop.column(self.id_of(number), "post_title")

    def link(self, number, slug):
        """As staff would."""
        self.shop.sql(
            f"INSERT INTO wp_term_relationships (object_id, term_taxonomy_id) SELECT {self.id_of(number)},"
            f" term_taxonomy_id FROM wp_term_taxonomy JOIN wp_terms USING (term_id) WHERE slug = '{slug}'"
        )

    def add_order_tables(self):
        self.shop.sql(recording("order-tables.sql"))


def counts(run):
    """Those that are not 0."""
    return {name: count for name, count in msgspec.structs.asdict(run.progress.imported.rows).items() if count}


def remarks(run, outcome="rejected"):
    return {remark.line: remark.reason for remark in run.progress.imported.remarks if remark.outcome == outcome}

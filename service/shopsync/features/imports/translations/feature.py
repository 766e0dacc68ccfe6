"""Plugs in the job that passes a sale of one translation on to the others."""

from collections.abc import Iterable
from typing import Self

from shopsync.framework.feature import Feature
from shopsync.framework.parts import Parts
from shopsync.runs.job import Job
from shopsync.stock.sales import TRANSLATIONS


class TranslationsFeature(Feature):
    """The job `translations`, which an import with `languages` brings."""

    def __init__(self, parts: Parts) -> None:
        from shopsync.features.imports.translations.levelling import Levelling

        super().__init__(parts)
        levelling, sync, title = Levelling(parts), parts.settings.sync, "Sharing stock among translations"
        has_work = levelling.queue.has_due
        self.jobs = [
            Job.of(sync, TRANSLATIONS, levelling.step, sync.reconcile_schedule, has_work=has_work, title=title)
        ]

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.settings.imports_translations else []

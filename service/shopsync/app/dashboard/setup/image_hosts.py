"""Converts between an import's `image_hosts` and the form's boxes, in which the owner ticks the hosts to allow."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from shopsync.core.display import quoted
from shopsync.core.errors import UsageError
from shopsync.features.imports.draft.image_hosts import commonest_hosts, has_public_name
from shopsync.features.imports.saved.setups import Setup, Table
from shopsync.settings import Settings
from shopsync.writer.media.download import hosts_of, listed_hosts

# A host's box is named by this and the host.
_BOX = "host:"
_TYPED = "other_hosts"


class OfferedHost(NamedTuple):
    """A host that the form has a box for. `key` is the box's name."""

    key: str
    host: str
    has_public_name: bool


def host_choices(table: Table) -> dict[str, str]:
    """Returns the choices that show an import's hosts."""
    return {_BOX + host: "on" for host in table.get("image_hosts", [])}


def is_host_choice(key: str) -> bool:
    return key == _TYPED or key.startswith(_BOX)


def chosen_hosts(choices: Mapping[str, str]) -> list[str]:
    """Returns the ticked hosts, and the typed ones. Raises UsageError if one of those is no host."""
    hosts = _ticked(choices)
    for typed in re.findall(r"[^\s,;]+", choices.get(_TYPED, "")):
        if not (found := commonest_hosts([typed if "://" in typed else f"https://{typed}"])):
            raise UsageError(f"{quoted(typed)} is not a host for images. Write each in full, as in img.example.com.")
        hosts += found
    return sorted(set(hosts))


def _ticked(choices: Mapping[str, str]) -> list[str]:
    return [key.removeprefix(_BOX) for key, value in choices.items() if key.startswith(_BOX) and value]


def offered_hosts(settings: Settings, setup: Setup, in_file: Iterable[str]) -> list[OfferedHost]:
    """Lists the ticked hosts, and those of the file that the shop does not allow for every import anyway."""
    if (listed := settings.required_shop.image_hosts) is None:
        listed = hosts_of([setup.shop_options.get("home", "")])
    hosts = set(_ticked(setup.choices)) | (set(in_file) - listed_hosts(listed))
    return [OfferedHost(_BOX + host, host, has_public_name(host)) for host in sorted(hosts)]


def image_advice(settings: Settings, setup: Setup, in_file: list[str]) -> str:
    """Says why the file's images would not be fetched, if they would not."""
    shop = settings.required_shop
    if in_file and not (shop.has_uploads if shop.database_url else shop.has_password):
        return "Products come without their images until whoever runs shopsync lets it store images in the shop."
    allowed = setup.chosen.get("image_hosts", [])
    if left_out := [one.host for one in offered_hosts(settings, setup, in_file) if one.host not in allowed]:
        return f"The images on {', '.join(left_out[:3])} are left out, unless you allow that under “Image hosts”."
    return ""

"""Settings for ERP systems, and for the queries that imports send to them."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr

from shopsync.settings.sections import Section
from shopsync.settings.values import Name, Token, WebUrl

Headers = dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], Token]
JsonPath = Annotated[str, Field(pattern=r"^[\w$@-]*(\.[\w$@-]+)*$")]
# Entersoft's replies have their count here. Other replies need not have one, unless the settings say where.
USUAL_COUNT = "Count"


class Erp(Section):
    """An `[erps.NAME]` table: an ERP's address, its credentials, and how many calls a day it allows."""

    kind: Literal["entersoft", "json"]
    url: WebUrl
    daily_calls: int | None = Field(None, ge=0)
    # The count of daily calls starts again at midnight in this zone.
    time_zone: ZoneInfo | None = None
    headers: Headers = {}

    subscription_id: str = ""
    subscription_password: SecretStr = SecretStr("")
    bridge_id: str = ""
    user_id: str = ""
    password: SecretStr = SecretStr("")
    branch_id: str = ""
    lang_id: str = "el-GR"


class ErpQuery(Section):
    """An import's `query` table: what to ask an ERP for, and how to page through its replies."""

    erp: Name
    # For Entersoft, the path is "GroupID/FilterID".
    path: Annotated[str, Field(min_length=1, pattern=r"^[^?#]+$")]
    parameters: dict[str, str | int | float | bool] = {}
    # Without a page size, a single call asks for everything.
    page_size: int | None = Field(None, ge=1, le=1_000_000)

    # These two say where in a reply's JSON to find the rows, and the total number of rows.
    rows: JsonPath = "Rows"
    count: JsonPath | None = USUAL_COUNT
    page_parameter: str = "page"
    first_page: int = 1
    offset_parameter: str | None = None
    size_parameter: str = "per_page"

"""The list of features. docs/adding-a-feature.md says how to add one."""

from shopsync.features.binlog.feature import BinlogFeature
from shopsync.features.exports.feature import ExportFeature
from shopsync.features.hiding.feature import HidingFeature
from shopsync.features.image_folders.feature import ImageFoldersFeature
from shopsync.features.imports.feature import ErpFeature, ImportFeature, PreviewFeature
from shopsync.features.imports.saved.feature import UnusableImportFeature
from shopsync.features.imports.share.feature import PriceRefreshFeature, SuppliersFeature
from shopsync.features.imports.translations.feature import TranslationsFeature
from shopsync.features.marketplaces.feature import MarketplaceFeature
from shopsync.features.marketplaces.former import FormerMarketplacesFeature
from shopsync.features.memberships.feature import MembershipsFeature
from shopsync.features.mirrors.feature import MirrorFeature
from shopsync.features.rates.feature import RatesFeature
from shopsync.features.repricing.feature import RepricingFeature
from shopsync.features.retention.feature import RetentionFeature
from shopsync.features.sales.feature import SalesFeature
from shopsync.features.shop_orders.feature import ShopOrdersFeature
from shopsync.features.source.feature import SourceFeature
from shopsync.features.subscribers.feature import SubscriberFeature
from shopsync.features.undo.feature import UndoFeature
from shopsync.features.upkeep.feature import UpkeepFeature
from shopsync.framework.feature import Feature

# The status, the dashboard and the doctor show features in this order.
FEATURES: list[type[Feature]] = [
    SourceFeature,
    BinlogFeature,
    HidingFeature,
    MembershipsFeature,
    ImportFeature,
    UnusableImportFeature,
    SuppliersFeature,
    PriceRefreshFeature,
    TranslationsFeature,
    PreviewFeature,
    ErpFeature,
    ImageFoldersFeature,
    RatesFeature,
    RepricingFeature,
    SubscriberFeature,
    MirrorFeature,
    MarketplaceFeature,
    FormerMarketplacesFeature,
    ExportFeature,
    SalesFeature,
    ShopOrdersFeature,
    # These serve the sites that the features above write to, so they come last.
    UpkeepFeature,
    UndoFeature,
    RetentionFeature,
]

"""The image sizes that WordPress and WooCommerce make, according to a site's options."""

from collections.abc import Mapping
from typing import NamedTuple

from shopsync.wordpress import php

_DEFAULTS = {
    "thumbnail_size_w": 150,
    "thumbnail_size_h": 150,
    "thumbnail_crop": 1,
    "medium_size_w": 300,
    "medium_size_h": 300,
    "medium_large_size_w": 768,
    "medium_large_size_h": 0,
    "large_size_w": 1024,
    "large_size_h": 1024,
    "woocommerce_thumbnail_image_width": 300,
    "woocommerce_single_image_width": 600,
    "woocommerce_thumbnail_cropping_custom_width": 4,
    "woocommerce_thumbnail_cropping_custom_height": 3,
}
SIZE_OPTIONS = (*_DEFAULTS, "woocommerce_thumbnail_cropping")


class ResizeRule(NamedTuple):
    """One of WordPress's image sizes: a box that an image is fitted into, or cropped to."""

    # A width or height of 0 sets no limit.
    width: int
    height: int
    crops: bool = False

    def of(self, width: int, height: int) -> tuple[int, int] | None:
        """The width and height that an image gets in this size, or None if it would be no smaller.

        In a size of 300 by 300, an image of 1200 by 800 becomes 300 by 200, or 300 by 300 if the size crops.
        """
        if self.crops and self.width and self.height:
            new = min(self.width, width), min(self.height, height)
        else:
            ratio = min(1, (self.width or width) / width, (self.height or height) / height)
            new = max(1, int(width * ratio + 0.5)), max(1, int(height * ratio + 0.5))
        return new if width - new[0] > 1 or height - new[1] > 1 else None


def site_sizes(options: Mapping[str, str], *, has_woocommerce: bool) -> dict[str, ResizeRule]:
    number = {name: abs(php.intval(options.get(name, default))) for name, default in _DEFAULTS.items()}
    sizes = {
        name: ResizeRule(number[f"{name}_size_w"], number[f"{name}_size_h"], bool(number.get(f"{name}_crop")))
        for name in ("thumbnail", "medium", "medium_large", "large")
    }
    sizes |= {"1536x1536": ResizeRule(1536, 1536), "2048x2048": ResizeRule(2048, 2048)}
    if has_woocommerce:
        width = number["woocommerce_thumbnail_image_width"]
        across, down = (max(1, number[f"woocommerce_thumbnail_cropping_custom_{side}"]) for side in ("width", "height"))
        heights = {"uncropped": 0, "custom": round(width / across * down)}
        height = heights.get(options.get("woocommerce_thumbnail_cropping", ""), width)
        sizes["woocommerce_thumbnail"] = ResizeRule(width, height, crops=True)
        sizes["woocommerce_single"] = ResizeRule(number["woocommerce_single_image_width"], 0)
        sizes["woocommerce_gallery_thumbnail"] = ResizeRule(100, 100, crops=True)
    return sizes

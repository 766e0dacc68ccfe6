"""Decodes an image using a limited amount of memory, however large the image is."""

import math

from PIL import ExifTags, Image, ImageOps

from shopsync.core.errors import UnreadableError

MAX_BYTES = 132 * 2**20
_STRIP_PIXELS = 2**19
# The bytes that each pixel takes, with the decoder's own copies. Pillow holds a colour in 4 bytes.
_BYTES_BY_FORMAT = {"WEBP": 16, "AVIF": 9}
_BYTES_BY_MODE = {"1": 1, "L": 1, "P": 1}
_BYTES_OF_A_ROW = 8


def orientation_of(image: Image.Image) -> int | None:
    """Reads an image's EXIF orientation. Unlike a PNG's own `getexif`, it does not decode the pixels."""
    return Image.Image.getexif(image).get(ExifTags.Base.Orientation)


def decoded(image: Image.Image, scale: float) -> Image.Image:
    """Decodes an image at `scale` times its size, upright, as grey, RGB or RGBA, and closes the original.

    Raises UnreadableError if that would take more than `MAX_BYTES`.
    """
    full_width, full_height = image.size
    width, height = (min(side, max(1, math.ceil(side * scale))) for side in image.size)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
    needed = _bytes_of_coefficients(image)
    # A JPEG decodes faster, and in less memory, at a fraction of its size.
    image.draft(None, (width, height))
    pixel = _BYTES_BY_FORMAT.get(str(image.format)) or _BYTES_BY_MODE.get(image.mode, 4)
    needed = image.height * (image.width * pixel + _BYTES_OF_A_ROW) + max(needed, image.height * width * 4)
    # Making each size from the result takes two more copies, or three with transparency.
    if max(needed, width * height * (16 if mode == "RGBA" else 12)) > MAX_BYTES:
        raise UnreadableError(
            f"at {full_width} by {full_height} pixels, it would take more than {MAX_BYTES // 2**20} MiB to resize:"
            " make it smaller, or save it as a JPEG that is not progressive"
        )
    orientation = orientation_of(image)
    narrowed = _narrowed(image, mode, width)
    image.close()
    result = narrowed.resize((width, height))
    narrowed.close()
    result = result.convert(mode) if result.mode != mode else result
    if orientation:
        result.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(result, in_place=True)
    return result


def _bytes_of_coefficients(image: Image.Image) -> int:
    """The extra memory for a progressive JPEG: libjpeg holds all its coefficients, 2 bytes each, at any scale."""
    if not image.info.get("progressive"):
        return 0
    samples = [across * down for _, across, down, _ in getattr(image, "layer", [])]
    return 2 * image.width * image.height * sum(samples) // max(samples) if samples else 0


def _narrowed(image: Image.Image, mode: str, width: int) -> Image.Image:
    """Resizes only an image's width. It works in strips, since processing the whole image at once would copy it."""
    # Pillow resizes transparent pixels in this form.
    narrowed = Image.new("RGBa" if mode == "RGBA" else mode, (width, image.height))
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height))).convert(mode).convert(narrowed.mode)
        narrowed.paste(strip.resize((width, strip.height)), (0, top))
    return narrowed

"""A menu's photo, made small enough to keep beside its lines until they are checked."""

from io import BytesIO

from nextpour.reading.files import open_file
from nextpour.reading.tables import Upload

_PIXELS = 1_400  # across


def preview(upload: Upload) -> bytes | None:
    """A JPEG, which any browser shows, without the tags that say where it was taken."""
    if (file := open_file(upload)).kind != "image":
        return None
    from nextpour.reading.menus.photo import open_picture

    picture, saved = open_picture(file.data(), upload.name), BytesIO()
    picture.thumbnail((_PIXELS, 3 * _PIXELS))
    picture.save(saved, "JPEG", quality=70)
    return saved.getvalue()

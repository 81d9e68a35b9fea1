"""Images and sounds: telling them from text, and listing them. Imaging libraries load only to open a file."""

from gemel.data.media.items import Box, Item, Kind, Sound
from gemel.data.media.kinds import kind_of, peekable
from gemel.data.media.listing import Listing, as_listing, list_media, listing_of

__all__ = [
    "Box",
    "Item",
    "Kind",
    "Listing",
    "Sound",
    "as_listing",
    "kind_of",
    "list_media",
    "listing_of",
    "peekable",
]

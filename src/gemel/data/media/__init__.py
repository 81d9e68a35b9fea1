"""Images and sounds: their records and decoders. An imaging library loads only to open a file."""

from gemel.data.media.items import Box, Frame, Kind, MediaItem, Sound

__all__ = ["Box", "Frame", "Kind", "MediaItem", "Sound"]

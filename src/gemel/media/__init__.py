"""Images and sounds as uint8 arrays of one shape, the same for training and for encoding. No PyTorch."""

from gemel.media.corpus import MediaCorpus, Shape, decode_items, write_corpus
from gemel.media.images import Bytes, ImageShape, Resize, square
from gemel.media.sounds import SoundShape, hop

__all__ = [
    "Bytes",
    "ImageShape",
    "MediaCorpus",
    "Resize",
    "Shape",
    "SoundShape",
    "decode_items",
    "hop",
    "square",
    "write_corpus",
]

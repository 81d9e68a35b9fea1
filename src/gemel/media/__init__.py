"""Images and sounds as uint8 arrays of one shape, the same for training and for encoding. No PyTorch."""

from gemel.media.converting import decodable, decode_items
from gemel.media.corpus import MediaCorpus, write_corpus
from gemel.media.pieces import Bytes
from gemel.media.shapes import ImageShape, Shape, SoundShape, choose_shape

__all__ = [
    "Bytes",
    "ImageShape",
    "MediaCorpus",
    "Shape",
    "SoundShape",
    "choose_shape",
    "decodable",
    "decode_items",
    "write_corpus",
]

"""Images and sounds as uint8 arrays of one shape, the same for training and for encoding. No PyTorch."""

from gemel.media.corpus import MediaCorpus, MediaShape, decode_items, write_corpus
from gemel.media.images import ImageShape, Picture, Resize, resample, square
from gemel.media.intensities import Bytes, Intensities, to_rgb
from gemel.media.regions import Regions
from gemel.media.sounds import SoundShape, hop

__all__ = [
    "Bytes",
    "ImageShape",
    "Intensities",
    "MediaCorpus",
    "MediaShape",
    "Picture",
    "Regions",
    "Resize",
    "SoundShape",
    "decode_items",
    "hop",
    "resample",
    "square",
    "to_rgb",
    "write_corpus",
]

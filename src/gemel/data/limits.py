"""How much gemel reads. Each limit lies above real data, and stops a damaged file before it fills memory."""

from gemel.errors import GemelError

LONGEST_TEXT = 250_000_000  # characters of a line or of one document; text8 is a line of 100 million
LONGEST_ROW = 50_000_000  # characters of a CSV row, and so of a cell: all of Shakespeare ten times
LONGEST_VECTOR = 1_000_000  # bytes of a word with its vector: 4,096 numbers in full take a tenth
MOST_COLUMNS = 100_000  # Excel has 16,384
DEEPEST_NESTING = 200  # of JSON and XML; real files stay below 30
LONGEST_ENTITY = 100  # characters; editions declare entities for single signs and short phrases
LARGEST_BOOK = 250_000_000  # bytes, once unpacked
LARGEST_WHOLE = 1_000_000_000  # bytes, once unpacked, of a table that cannot be streamed
MOST_EXPANSION = 200  # text packs to a third, and the most repetitive tables to a fiftieth
FREE_EXPANSION = 250_000_000  # bytes to which a stream may unpack, however small it is
FREE_ZIP_EXPANSION = 25_000_000  # the same for a zip file, whose XML takes far more memory than its size
FREE_MEMBER_EXPANSION = 1_000_000  # the same for each compressed file in an archive, where there may be many
LARGEST_ZIP_DIRECTORY = 50_000_000  # bytes of an archive's list of files: about half a million of them
FREE_SHEET_CELLS = 10_000_000  # that a sheet may span, however few are filled; each takes 32 bytes
MOST_SHEET_SPARSITY = 20  # cells in a larger sheet's range for each that is filled
LARGEST_MESSAGE = 100_000_000  # bytes of one mail with its attachments; providers allow 25 to 50 million
MOST_MESSAGE_LINES, MOST_MESSAGE_PARTS = 2_000_000, 1000  # each takes far more memory than its bytes
DEEPEST_MESSAGE = 30  # parts within parts; every line is compared with the boundary of each
MOST_PIXELS = 80_000_000  # of one frame: above cameras and radiographs, and a gigabyte while it is worked on
LARGEST_FRAME = 1_000_000_000  # bytes of a decoded frame or tile, with all its channels
MOST_STAINS = 256  # channels of an image: multiplexed stains have up to 100, and hyperspectral cameras 224
MOST_FRAMES = 250_000  # in one file; the longest scans have tens of thousands
MOST_SECONDS, MOST_SAMPLES = 1800, 180_000_000  # of a sound, which is held whole: half an hour at 96 kHz


def past_limit(place: object, excess: str, remedy: str) -> GemelError:
    """Return the error for a broken limit, which `excess` names: "is longer than 100 characters"."""
    return GemelError(f"{place} {excess}, which is gemel's limit; {remedy}.")


def check_size(size: int, largest: int, file: object, remedy: str) -> None:
    """Raise if a file's unpacked `size` is more than `largest` bytes."""
    if size > largest:
        raise past_limit(file, f"holds more than {largest // 10**6:,} MB unpacked", remedy)


def check_expansion(size: int, packed: int, free: int, file: object, remedy: str) -> None:
    """Raise for a decompression bomb: a `size` beyond `free` bytes that is too many times `packed`."""
    if size > max(free, MOST_EXPANSION * packed):
        raise past_limit(file, f"unpacks to more than {MOST_EXPANSION} times its size", remedy)

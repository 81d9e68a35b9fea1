"""Cutting a stream of texts into lists of bounded size."""

from collections.abc import Iterable, Iterator


def batches(texts: Iterable[str], characters: int, most: int) -> Iterator[list[str]]:
    """Yield `texts` in lists that end once they hold so many characters or `most` texts."""
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= characters or len(batch) >= most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

"""The user's data. Files and Python objects become a `Dataset` here, once, with every check of the input.

    file -> formats -> Table -> schema -> batches -> Dataset <- from_python <- lists, arrays and data frames

`load_dataset` reads labelled files whole, `read_batches` streams rows to predict, and a `DataSource` streams
a pile to pretrain on.
"""

from gemel.data.batches import read_batches
from gemel.data.dataset import Dataset
from gemel.data.formats import read_table
from gemel.data.from_python import as_dataset, as_texts
from gemel.data.groups import infer_groups
from gemel.data.labels import as_labels
from gemel.data.load import load_dataset
from gemel.data.probing import slice_order
from gemel.data.reading import Reading, Schema
from gemel.data.source import DataSource, read_texts
from gemel.data.table import Record, Table

__all__ = [
    "DataSource",
    "Dataset",
    "Reading",
    "Record",
    "Schema",
    "Table",
    "as_dataset",
    "as_labels",
    "as_texts",
    "infer_groups",
    "load_dataset",
    "read_batches",
    "read_table",
    "read_texts",
    "slice_order",
]

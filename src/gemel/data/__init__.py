"""Files and Python objects in, texts and labels out, with every check of the input."""

from gemel.data.dataset import Dataset
from gemel.data.formats import read_table
from gemel.data.from_python import as_dataset, as_texts
from gemel.data.groups import infer_groups
from gemel.data.labelled import Labelled, read_labelled
from gemel.data.labels import as_label_columns, as_labels
from gemel.data.load import load_dataset
from gemel.data.probing import slice_order
from gemel.data.reading import Reading, Schema
from gemel.data.rows import Row, Rows, read_rows
from gemel.data.sets import Sets, as_sets
from gemel.data.source import DataSource, read_texts
from gemel.data.streaming import read_batches
from gemel.data.table import Record, Table
from gemel.data.texts import Document, read_documents

__all__ = [
    "DataSource",
    "Dataset",
    "Document",
    "Labelled",
    "Reading",
    "Record",
    "Row",
    "Rows",
    "Schema",
    "Sets",
    "Table",
    "as_dataset",
    "as_label_columns",
    "as_labels",
    "as_sets",
    "as_texts",
    "infer_groups",
    "load_dataset",
    "read_batches",
    "read_documents",
    "read_labelled",
    "read_rows",
    "read_table",
    "read_texts",
    "slice_order",
]

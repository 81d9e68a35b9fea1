"""Files and Python objects in, texts and labels out, with every check of the input."""

from gemel.read.formats import read_table
from gemel.read.items import as_texts
from gemel.read.labelled import Columns, Labelled, read_labelled
from gemel.read.labels import as_label_columns, as_labels
from gemel.read.reading import Reading
from gemel.read.rows import Row, Rows, read_rows
from gemel.read.sets import Sets, as_sets
from gemel.read.table import Record, Table
from gemel.read.texts import Document, read_documents, read_texts

__all__ = [
    "Columns",
    "Document",
    "Labelled",
    "Reading",
    "Record",
    "Row",
    "Rows",
    "Sets",
    "Table",
    "as_label_columns",
    "as_labels",
    "as_sets",
    "as_texts",
    "read_documents",
    "read_labelled",
    "read_rows",
    "read_table",
    "read_texts",
]

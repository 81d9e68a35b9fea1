"""Files and Python objects in, texts and labels out, with every check of the input."""

from gemel.data.formats import read_table
from gemel.data.items import as_texts
from gemel.data.labelled import Columns, Labelled, read_labelled
from gemel.data.labels import as_label_columns, as_labels
from gemel.data.reading import Reading
from gemel.data.rows import Row, Rows, read_rows
from gemel.data.sets import Sets, as_sets
from gemel.data.table import Record, Table
from gemel.data.texts import Document, read_documents, read_texts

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

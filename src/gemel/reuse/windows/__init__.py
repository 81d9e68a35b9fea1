"""The pipeline of Bryan (2021, section 4.3.1): windows, a filter of the quote-worthy, and their vectors."""

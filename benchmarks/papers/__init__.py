"""The tables and figures of the dissertation and the PAN paper."""

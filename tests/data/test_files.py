import io
import sys

from gemel.data import read_texts


class Keyboard(io.RawIOBase):
    """A line, Ctrl-D, and then what is typed for the next program."""

    def __init__(self):
        self.typed = [b"hello\n", b"", b"next\n", b"", b""]

    def readable(self):
        return True

    def readinto(self, buffer):
        line = self.typed.pop(0)
        buffer[: len(line)] = line
        return len(line)


def test_one_ctrl_d_ends_typed_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Keyboard())))
    assert list(read_texts("-")) == ["hello"]

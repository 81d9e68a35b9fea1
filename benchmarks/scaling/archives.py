"""Processor time to read a mailbox and a zip archive, at the usual size and at ten times that.

The files are invented: messages of 120 words with an attachment in one of ten, and as many short texts in
ten class folders.
"""

import random
import time
import zipfile
from email.message import EmailMessage
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.arguments import Parser
from benchmarks.harness.tables import print_machine, print_table
from gemel.data import read_texts

WORDS = [f"word{number}" for number in range(5000)]


def invent_text(rng):
    return "\n".join(" ".join(rng.choices(WORDS, k=8)) for _ in range(15))


def write_mailbox(path, count, rng):
    messages = []
    for number in range(100):
        message = EmailMessage()
        message["From"], message["Subject"] = "ann@example.org", f"Number {number}"
        message.set_content(invent_text(rng), cte="base64")
        if number % 10 == 0:
            message.add_attachment(rng.randbytes(20_000), "application", "pdf", filename="a.pdf")
        messages.append(b"From ann Mon Jan  1 10:00:00 2024\n" + bytes(message) + b"\n")
    path.write_bytes(b"".join(rng.choices(messages, k=count)))


def write_archive(path, count, rng):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            archive.writestr(f"class{number % 10}/{number}.txt", invent_text(rng))


def measure(write, path, count):
    write(path, count, random.Random(0))
    start = time.process_time()
    assert sum(1 for _ in read_texts(path)) == count
    seconds = time.process_time() - start
    megabytes = path.stat().st_size / 1e6
    return path.suffix, f"{count:,}", f"{megabytes:.1f}", f"{seconds:.2f}", f"{1e6 * seconds / count:.0f}"


def main():
    parser = Parser(__doc__, data=False)
    parser.add_argument("--texts", type=int, default=5000, help="the usual size")
    usual = parser.parse().texts
    print_machine()
    with TemporaryDirectory() as folder:
        rows = [
            measure(write, Path(folder, f"{count}{ending}"), count)
            for write, ending in ((write_mailbox, ".mbox"), (write_archive, ".zip"))
            for count in (usual, 10 * usual)
        ]
    print_table("Reading", ["File", "Texts", "MB", "Seconds", "Microseconds a text"], rows)


if __name__ == "__main__":
    main()

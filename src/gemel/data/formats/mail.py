"""Mail in `.eml`, mbox and Maildir files. A message is one text: its subject and its body."""

import re
from collections.abc import Iterable, Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import compat32
from itertools import chain, count
from typing import Any

from gemel.data import limits
from gemel.data.decoding import decode_declared
from gemel.data.formats.input_file import InputFile
from gemel.data.formats.plain import plain_table
from gemel.data.markup import strip_markup
from gemel.data.reading import Reading
from gemel.data.table import Table
from gemel.errors import GemelError

ENDINGS = (".eml", ".mbox", ".mbx")
TEXT_ENDINGS = (".txt", ".md", ".csv", ".tsv")  # these are text even where they quote a message's header
HEADER = re.compile(rb"(?:From .*+\n)?((?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++)\r?\n")
SENDER_OR_SUBJECT = re.compile(rb"^(?:from|subject):", re.IGNORECASE | re.MULTILINE)
# Only a mail program writes these. News articles and notes also have From and Subject.
MAIL_FIELD = re.compile(
    rb"^(?:received|return-path|delivered-to|mime-version):", re.IGNORECASE | re.MULTILINE
)
# mbox's separator. Some programs do not escape "From " in a body, so it needs a time and then a header field.
SEPARATOR = re.compile(rb"\nFrom (?:\S{0,300}+\s?|(?=.{0,300}\d:\d\d).{0,1000}+)\n(?=[!-9;-~]{1,100}:)")
LONGEST_SEPARATOR = 1200
ESCAPED_FROM = re.compile(rb"^>(>*+From )", re.MULTILINE)
LONGEST_FIELD = 10_000  # characters of a header field; decoding one takes quadratic time
REMEDY = "remove the message or its attachments"


def is_mail(file: InputFile) -> bool:
    """Whether the file opens with a mail header. Maildir and Thunderbird use no telling ending."""
    if file.ending in TEXT_ENDINGS or not (header := HEADER.match(file.start)):
        return False
    if not SENDER_OR_SUBJECT.search(header[1]):
        return False
    in_maildir = file.path.parent.name in ("cur", "new")
    return in_maildir or file.start.startswith(b"From ") or bool(MAIL_FIELD.search(header[1]))


def read_mail(file: InputFile) -> Table:
    """Return a table with a row for each message."""
    first = next(file.blocks, b"").removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    is_mailbox = file.ending != ".eml" and first.startswith(b"From ")
    messages = _split_messages(chain([first], file.blocks), file.name, is_mailbox=is_mailbox)
    texts = ((line, _message_text(raw, f"{file.name}, line {line}", file.reading)) for line, raw in messages)
    return plain_table(texts, file.name)


def _split_messages(blocks: Iterable[bytes], file: str, *, is_mailbox: bool) -> Iterator[tuple[int, bytes]]:
    """Yield each message with its first line. `mailbox.mbox` reads no pipe or archive, and has no limits."""
    pending, line = bytearray(), 1
    for block in blocks:
        searched = max(0, len(pending) - LONGEST_SEPARATOR)
        pending += block
        while is_mailbox and (separator := SEPARATOR.search(pending, searched)):
            message = bytes(pending[: separator.start() + 1])
            del pending[: len(message)]
            yield line, ESCAPED_FROM.sub(rb"\1", message)
            line, searched = line + message.count(b"\n"), 0
        limits.check_size(len(pending), limits.LARGEST_MESSAGE, f"{file}, line {line}: the message", REMEDY)
    if pending:
        yield line, ESCAPED_FROM.sub(rb"\1", pending) if is_mailbox else bytes(pending)


def _message_text(raw: bytes, place: str, reading: Reading) -> str:
    try:
        message = _parse(raw, place)
        parts = [_subject(message), *_bodies(message)]
    except GemelError:
        raise
    except (TypeError, ValueError):  # from `email`; one piece of spam must not stop a whole mailbox
        reading.notify(f"{place}: the message has a damaged header, so it counts as empty.")
        return ""
    return "\n\n".join(filter(None, (re.sub("\r\n?", "\n", part).strip() for part in parts)))


def _parse(raw: bytes, place: str) -> Message:
    if max(raw.count(b"\n"), raw.count(b"\r")) > limits.MOST_MESSAGE_LINES:
        excess = f"opens a message of more than {limits.MOST_MESSAGE_LINES:,} lines"
        raise limits.past_limit(place, excess, REMEDY)
    parts = count()

    class LimitedMessage(Message):
        depth = 0

        def set_raw(self, name: str, value: str) -> None:
            super().set_raw(name, value[:LONGEST_FIELD])

        def attach(self, payload: Any) -> None:
            payload.depth = self.depth + 1
            if next(parts) >= limits.MOST_MESSAGE_PARTS or payload.depth > limits.DEEPEST_MESSAGE:
                most = f"{limits.MOST_MESSAGE_PARTS:,} parts or {limits.DEEPEST_MESSAGE} levels"
                raise limits.past_limit(place, f"opens a message of more than {most}", REMEDY)
            super().attach(payload)

    return BytesParser(LimitedMessage, policy=compat32).parsebytes(raw)


def _subject(message: Message) -> str:
    subject = message.get("Subject", "")
    try:
        words = decode_header(subject)
    except HeaderParseError:
        return str(subject)
    charset = message.get_content_charset()
    decoded = (
        word if isinstance(word, str) else decode_declared(word, charset if own == "unknown-8bit" else own)
        for word, own in words
    )
    return " ".join("".join(decoded).split())


def _bodies(part: Message) -> list[str]:
    """Return the texts that a mail program shows. Of alternatives, plain text is preferred to HTML."""
    if part.get_content_disposition() == "attachment":
        return []
    if isinstance(children := part.get_payload(), list):
        inner = [child for child in children if isinstance(child, Message)]
        if part.get_content_subtype() != "alternative":
            return [body for child in inner for body in _bodies(child)]
        inner.sort(key=lambda child: child.get_content_type() != "text/plain")
        return next((bodies for bodies in map(_bodies, inner) if any(map(str.strip, bodies))), [])
    content = part.get_payload(decode=True)
    if part.get_content_type() not in ("text/plain", "text/html") or part.get_filename():
        return []
    text = decode_declared(content if isinstance(content, bytes) else b"", part.get_content_charset())
    if part.get_content_subtype() == "html":
        return [re.sub(r"\n\s*+", "\n", strip_markup(text))]
    return [text]

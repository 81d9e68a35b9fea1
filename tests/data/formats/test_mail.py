"""A message is one text, however it is stored and encoded."""

import gzip
import mailbox
from email.message import EmailMessage

import pytest

from gemel.data import as_texts, read_table, read_texts

BODY = "Schöne Grüße,\nFrom here the invoice is wrong."
TEXT = "Rückfrage\n\n" + BODY
HTML = (
    "<html><style>p {}</style><p>Schöne Gr&uuml;ße,</p> <p>From here the <b>invoice</b> is wrong.</p></html>"
)


def message(body=BODY, subject="Rückfrage", **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "ann@example.org", subject
    mail.set_content(body, **options)
    return mail


def with_attachments():
    mail = message()
    mail.add_alternative("<p>another version</p>", subtype="html")
    mail.add_attachment("attached words", filename="a.txt")
    mail.add_attachment(message("a forwarded message"))
    mail.add_attachment(b"\x89PNG", "image", "png", disposition="inline")
    return mail


MESSAGES = {
    "base64": bytes(message(cte="base64")),
    "quoted-printable": bytes(message(cte="quoted-printable", charset="latin-1")),
    "html": bytes(message(HTML, subtype="html")),
    "attachments": bytes(with_attachments()),
    "crlf": bytes(message()).replace(b"\n", b"\r\n"),
    "unknown-charset": bytes(message()).replace(b'charset="utf-8"', b"charset=klingon"),
    "raw-utf-8": f"Subject: {TEXT}".encode(),
    "raw-windows": f"Content-Type: text/plain; charset=latin-1\nSubject: {TEXT}".encode("cp1252"),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_a_message_is_its_subject_and_body(write, name):
    path = write("a.eml", MESSAGES[name])
    assert list(read_texts(path)) == as_texts([path]) == [TEXT]


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_a_mailbox_has_a_row_a_message(tmp_path, write, name):
    box = mailbox.mbox(path := tmp_path / name)
    for number in range(700):  # more than a block
        box.add(message(BODY + " la" * 100, f"number {number}"))
    box.close()
    texts = [f"number {number}\n\n{BODY}{' la' * 100}" for number in range(700)]
    assert (
        list(read_texts(path)) == list(read_texts(write("b.gz", gzip.compress(path.read_bytes())))) == texts
    )
    starts = [at for at, line in enumerate(path.read_bytes().split(b"\n"), 1) if line.startswith(b"From ")]
    assert [record.line for record in read_table(path)] == starts


def test_an_unescaped_from_does_not_part_a_message(write):
    content = "From a Mon Jan  1 10:00:00 2024\nSubject: one\n\nFrom me to you\nNote: two\n"
    assert list(read_texts(write("a.mbox", content))) == ["one\n\nFrom me to you\nNote: two"]


def test_a_damaged_message_does_not_stop_its_mailbox(write, reading, notices):
    content = f"From a\nContent-Type: text/plain; name*{'1' * 5000}=b\n\né\nFrom b\nSubject: fine\n"
    assert list(read_texts(write("a.mbox", content), reading())) == ["fine"]
    assert "line 1: the message has a damaged header" in notices[0]


def test_the_folders_of_a_maildir_are_classes(tmp_path, write, load):
    box = mailbox.Maildir(tmp_path / "mail")
    for name in ("billing", "tech"):
        box.add_folder(name).add(message(subject=name))
    write("mail/.tech/cur/1.host!2,S", "Subject: read\n\nbefore")
    write("mail/.tech/tmp/2.host", "Subject: half\n\nwritten")
    write("mail/.tech/dovecot-uidlist", "3 V1 N2")
    assert load(tmp_path / "mail") == [
        (f"billing\n\n{BODY}", "billing"),
        ("read\n\nbefore", "tech"),
        (f"tech\n\n{BODY}", "tech"),
    ]


def test_messages_in_class_folders(tmp_path, write, load):
    write("billing/1.eml", MESSAGES["base64"])
    write("tech/00001.7c53", MESSAGES["base64"])
    write("tech/note.txt", note := "From: me\nMIME-Version: 1.0\n\nas it stands")
    assert load(tmp_path) == [(TEXT, "billing"), (TEXT, "tech"), (note, "tech")]

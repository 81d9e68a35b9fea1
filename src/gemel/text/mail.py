"""Stripping what mail adds to a message: quoted replies, headers, greetings and signatures.

Each is also found in a text flattened onto one line. Repeats are bounded or possessive: time is linear.
Saved classifiers name these rules and run them again, so what they do must not change.
"""

import re

_WROTE = r"(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|napisał|написала?|写道)"
_FROM = r"(?:[Ff]rom|Von|De|Da|Van|От|发件人)"
_SENT = r"(?:[Ss]ent|Date|Gesendet|Datum|Envoyé|Enviado(?: el)?|Inviato|Verzonden|Отправлено|发送时间)"
_ON = r"\b(?:On|Am|Le|El|Em|Il|Op|Den|W dniu|在|on(?= (?:mon|tue|wed|thu|fri|sat|sun),)) "
_DATE = r"(?:\d{4}|\d:\d\d|\d[/.]\d\d?[/.]\d)"
_NAME = r"[A-ZÀ-ÞĀ-ŽА-Я][\w'.-]{0,30}+"
_EARLIER_MESSAGE = re.compile(
    # An attribution has a date or a name, and does not start in the message: "On Monday I wrote:" stays.
    rf"{_ON}(?=.{{0,40}}?{_DATE}|.{{0,60}}?, (?!I ){_NAME}.{{0,60}}? wrote:)"
    rf"(?s:(?!{_ON}|\n\n).){{0,160}}?(?<!\bI ){_WROTE}[^:：\n]{{0,80}}[:：]"
    rf"|\b(?:{_NAME} ){{0,3}}{_WROTE} ?:(?=\s*+>)|^(?!I )(?:{_NAME} ){{1,3}}(?:<\S{{1,80}}> )?wrote:$"
    # A flattened quotation, but neither "a > b" nor "Settings > Cards".
    r"|(?<=[.?!]) >++ (?=[^\W\d])"
    r"|(?<![-_])[-_]{2,}+ ?(?i:original|reply above|ursprüngliche|message d'origine|mensaje original"
    r"|messaggio originale|mensagem original|oorspronkelijk|исходное|原始邮件)[^-_\n]{0,20}[-_]{2}"
    rf"|\b{_FROM} ?[:：](?s:.{{1,160}}?)\b{_SENT} ?[:：]",
    re.MULTILINE,
)
_QUOTED_LINE = re.compile(r"^[ \t]*+>(?![\d=._<:]).*+", re.MULTILINE)
_QUOTE_FOLLOWS = re.compile(r"[ \t]*+\n\s*+>")
# In any language, a dated line that ends in a colon above a quotation is its attribution.
_QUOTE_MARK = re.compile(rf"^(?:(?=.{{0,40}}?{_DATE}).{{0,160}}[:：]\n++)?>$", re.MULTILINE)

_SIGN_OFF = (
    r"(?:(?i:(?:best|kind|kindest|warm|many) (?:regards|wishes|thanks)|yours (?:sincerely|faithfully|truly)"
    r"|thanks (?:and|&) regards|mit freundlichen grüßen|(?:viele|beste) grüße|met vriendelijke groet)"
    r"|Regards|Sincerely|Cheers|Thanks(?: in advance| again)?|Thank you|All the best|Best(?=,)"
    r"|Cordialement|Saludos|Un saludo|Atentamente|Atenciosamente|Cordiali saluti|С уважением)"
)
_SIGNATURE = re.compile(
    r"^--[ \t]*+$"
    rf"| -- (?={_NAME}.{{0,120}}?(?:\w@\w|\d{{3}}[ -]?\d{{3}}))"  # a dash, unless contact details follow
    rf"|\b{_SIGN_OFF}(?:(?:,\s*+|[.!]?[ \t]*+\n\s*+){_NAME}(?![ ,]++[a-z]++ )|,\s*+\Z)"
    r"|\b(?:Sent from (?:my (?:i[A-Z]|[A-Z]|mobile|phone)|Mail for|Outlook|Yahoo)|Get Outlook for"
    r"|Von meinem \w++ gesendet|Envoyé de mon|Enviado desde mi)",
    re.MULTILINE,
)
_OPENING = re.compile(
    r"\s*+(?:(?:From|To|Cc|Date|Sent|Reply-To|Message-ID):.*+\n|(?P<subject>Subject:.*+\n))*+\s*+"
    r"(?:(?:Hi|Hello|Hey|Dear|Good (?:morning|afternoon|evening))"
    rf"(?: (?:{_NAME}|there|all|team|support|customer|service|or)){{0,4}}(?:[,!:]|[ \t]*+\n))?"
)
_POSTSCRIPT = re.compile(r"\bP\.?S[.: ].*+")
# With its disclaimer. After a sign-off that is further from the end, the document goes on.
_LONGEST_SIGNATURE = 2_000


def strip_replies(text: str) -> str:
    """Return the newest message alone, whether it stands above, below or between the lines it quotes."""
    text = _QUOTED_LINE.sub(">", text)
    start = len(text) - len(text.lstrip())
    kept, position = [], 0
    for header in _EARLIER_MESSAGE.finditer(text):
        if _QUOTE_FOLLOWS.match(text, header.end()):
            kept.append(text[position : header.start()])
            position = header.end()
        elif header.start() > start:  # at the very start it is the message's own header
            text = text[: header.start()]
            break
    return _QUOTE_MARK.sub("", "".join(kept) + text[position:])


def strip_signature(text: str) -> str:
    """Return the subject, body and postscript, without the headers, greeting and signature round them."""
    subject = ""
    if opening := _OPENING.match(text):
        subject, text = (opening["subject"] or "").removeprefix("Subject:"), text[opening.end() :].lstrip()
    if signature := _SIGNATURE.search(text, max(1, len(text) - _LONGEST_SIGNATURE)):
        text = "\n".join([text[: signature.start()], *_POSTSCRIPT.findall(text, signature.end())])
    return subject + text

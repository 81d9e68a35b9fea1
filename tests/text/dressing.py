"""Wrap clean texts in the boilerplate of real exports. Every person and firm here is invented."""

import html
import random
import textwrap

FIRST_NAMES = "Ada Bilal Carmen Dmitri Élodie Femi Greta Hiro Imani Jonas Kavya Liam Mei Noor Oscar Priya"
LAST_NAMES = "Abara Brandt Costa Dubois Eriksen Farouk Gupta Horvat Ito Jensen Kowalski Lopez Moreau Novak"
JOBS = ["Account Manager", "Head of Payments", "Nurse", "Travel Consultant", "Software Engineer", "Buyer"]
GREETINGS = ["Hi,", "Hello team,", "Dear Customer Service,", "Good morning,", "Hi there,"]
SIGN_OFFS = ["Kind regards,", "Thanks,", "Best wishes,", "Cheers,", "Yours sincerely,", "Many thanks,"]
DISCLAIMERS = [
    "This email and any attachments are confidential and intended only for the named recipient. If it "
    "reached you by mistake, tell the sender and delete it. We never ask for your card number or PIN.",
    "Larch Payments Ltd is registered in England, number 0412 7733. Transfers and top-ups may be monitored "
    "to prevent fraud. Please consider the environment before printing this message.",
    "The views in this message are the author's own. We accept no liability for any charge, fee or loss "
    "caused by a virus, and cannot verify the identity of the sender.",
]


class Mail:
    """One message, with a sender, a date and an earlier message of its own."""

    def __init__(self, body, earlier, generator):
        self.body, self.earlier, self.pick = body, earlier, generator.choice
        self.name, self.other = (
            f"{self.pick(FIRST_NAMES.split())} {self.pick(LAST_NAMES.split())}" for _ in range(2)
        )
        self.address = self.other.lower().replace(" ", ".") + "@example.com"
        self.phone = f"+44 20 7946 {generator.randrange(1000):04}"
        self.ticket = generator.randrange(10_000, 99_999)
        day = f"{self.pick(['Mon', 'Tue', 'Fri'])}, {generator.randint(1, 28)} {self.pick(['Jan', 'May'])}"
        self.date = f"{day} 2024 at {generator.randrange(24)}:{generator.randint(10, 59)}"
        self.greeting, self.disclaimer = self.pick(GREETINGS), self.pick(DISCLAIMERS)
        self.signature = f"{self.pick(SIGN_OFFS)}\n{self.name}\n{self.pick(JOBS)}\nTel: {self.phone}"
        self.attribution = f"On {self.date}, {self.other} <{self.address}> wrote:"
        self.quoted = textwrap.indent(textwrap.fill(earlier, 60), "> ")


def as_html(text):
    return html.escape(text).replace("\n", "<br>")


def plain(mail):
    signature = f"-- \n{mail.name}\n{mail.phone}"
    return f"{mail.greeting}\n\n{mail.body}\n\n{signature}\n\n{mail.attribution}\n{mail.quoted}"


def gmail(mail):
    return (
        "<html><head><style>p { margin: 0; font-family: Arial }</style></head><body><!-- message -->"
        f"<div>{mail.greeting}<p>{as_html(mail.body)}&nbsp;</p>{as_html(mail.signature)}</div>"
        f'<div class="gmail_quote"><div>{as_html(mail.attribution)}</div>'
        f"<blockquote>{as_html(mail.earlier)}</blockquote></div><small>{mail.disclaimer}</small></body></html>"
    )


def outlook(mail):
    rule = mail.pick(["-----Original Message-----", "_" * 32])
    return (
        f"{mail.body}\n\n{mail.signature}\n\n{mail.disclaimer}\n\n{rule}\nFrom: {mail.other}\n"
        f"Sent: {mail.date}\nTo: Support\nSubject: RE: ticket {mail.ticket}\n\n{mail.earlier}"
    ).replace("\n", "\r\n")


def escaped(mail):
    return f"<div>{as_html(plain(mail))}</div>"


def bottom_posted(mail):
    return (
        f"{mail.attribution}\n{mail.quoted}\n\n{mail.body}\n\nSent from my {mail.pick(['iPhone', 'Galaxy'])}"
    )


def german(mail):
    return (
        f"Guten Tag,\n\n{mail.body}\n\nMit freundlichen Grüßen\n{mail.name}\n\n"
        f"Am {mail.date} schrieb {mail.other} <{mail.address}>:\n{mail.earlier}"
    )


def helpdesk(mail):
    """Nothing here is a convention of mail: all of it has to be learned."""
    return (
        f"Ticket #{mail.ticket} was opened through the contact form of the mobile app.\n{mail.body}\n"
        f"Submitted by {mail.name}, who can be reached during office hours on {mail.phone}.\n"
        f"{textwrap.fill(mail.disclaimer, mail.pick([60, 72, 80]))}"
    )


def flattened(style):
    return lambda mail: " ".join(style(mail).split())


_STYLES = {
    "plain": plain,
    "gmail": gmail,
    "outlook": outlook,
    "escaped": escaped,
    "bottom-posted": bottom_posted,
    "german": german,
    "helpdesk": helpdesk,
    "flat-plain": flattened(plain),
    "flat-outlook": flattened(outlook),
    "flat-helpdesk": flattened(helpdesk),
}
STYLES = (*_STYLES, "mixed")


def dress(texts, style, seed):
    """Each text in one of `STYLES`. The message that it quotes is drawn from the same texts."""
    generator = random.Random(seed)
    styles = list(_STYLES.values()) if style == "mixed" else [_STYLES[style]]
    return [generator.choice(styles)(Mail(text, generator.choice(texts), generator)) for text in texts]

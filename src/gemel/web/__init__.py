"""What the local web apps share: the guarded server, the style sheet, and the script that saves decisions."""

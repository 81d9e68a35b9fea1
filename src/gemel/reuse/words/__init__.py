"""Books as numbered words, with spellings folded and endings cut."""

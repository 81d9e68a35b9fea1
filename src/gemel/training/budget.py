"""How long a stage may train: a number of steps, or of seconds."""

from dataclasses import dataclass

# With no budget given: half a minute, and beyond ten million tokens more in proportion, up to ten minutes.
SHORTEST_BUDGET, LONGEST_BUDGET, TOKENS_A_SECOND = 30, 600, 350_000
MEDIA_BUDGET = 180.0  # for images and sounds


@dataclass(frozen=True)
class Budget:
    """What one stage may use. Without `seconds` it takes exactly `steps` steps, else that many at most."""

    steps: int
    seconds: float | None = None
    stride: int = 1  # the fewest steps that can be taken at once

    def progress(self, steps: int, seconds: float) -> float:
        """Return the share that is spent, from 0 to 1, by whichever limit is nearer."""
        by_steps = steps / self.steps if self.steps else 1.0
        if self.seconds is None:
            return by_steps
        next_step = self.stride * seconds / steps if steps else 0.0  # stop before it passes the limit
        return 1.0 if seconds + next_step >= self.seconds else max(by_steps, seconds / self.seconds)


def default_budget(tokens: int) -> float:
    """Return the seconds of training for a text corpus of this size."""
    return float(min(max(SHORTEST_BUDGET, round(tokens / TOKENS_A_SECOND)), LONGEST_BUDGET))

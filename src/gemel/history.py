"""How a model came to be: what it read, how long it trained, and how its losses fell."""

from pydantic import BaseModel, ConfigDict


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Sample(_Record):
    """Each target's mean loss over the steps since the sample before."""

    step: int
    seconds: float
    losses: dict[str, float]


class StageHistory(_Record):
    targets: tuple[str, ...]
    neural: bool = False
    steps: int = 0
    seconds: float = 0
    samples: tuple[Sample, ...] = ()
    finished: bool = False
    parameters: int = 0  # trained, with the targets' heads
    discarded: int = 0  # those of the heads


class History(_Record):
    """One run of pretraining. It had either a `budget`, in seconds, or a number of `steps`."""

    documents: int = 0
    tokens: int = 0
    fingerprint: str = ""  # of the tokenised corpus
    min_documents: int = 1  # the fewest texts or sets that hold a word which this run learned
    seed: int = 0
    threads: int = 1
    budget: float | None = None
    steps: int | None = None
    preparation_seconds: float = 0
    stages: tuple[StageHistory, ...] = ()
    finished: bool = True
    notes: tuple[str, ...] = ()  # what the user was warned of
    earlier: "History | None" = None  # of the model that this run started from

    @property
    def seconds(self) -> float:
        """The time spent training, without preparation."""
        return sum(stage.seconds for stage in self.stages)

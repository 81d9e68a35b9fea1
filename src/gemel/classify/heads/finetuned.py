"""The fine-tuned head: a network on the encoder, trained by gradient descent. It needs PyTorch."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from scipy.special import expit, logsumexp

from gemel.classify.decision import (
    Doubles,
    Hierarchies,
    LabelHierarchy,
    find_hierarchies,
    select_logits,
    select_tag,
)
from gemel.classify.explanation import WORD, Explanation, rank_items
from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.featurizer import Blocks
from gemel.classify.features.metadata import MetadataFeatures
from gemel.classify.features.union import FeatureUnion, clean_texts
from gemel.classify.features.visits import VisitSlots
from gemel.classify.heads.head import FinetuneResult, Head, HeadConfig
from gemel.classify.novelty import Novelty
from gemel.classify.shares import NamedShares, adjust_for_rarity, refine_shares, shift_priors
from gemel.classify.tags import choose_thresholds
from gemel.data import Dataset
from gemel.history import StageHistory
from gemel.media import Regions
from gemel.model import Model
from gemel.neural.device import as_device, on_threads, seeded
from gemel.neural.finetune import FinetuneStage, Frozen, SetLearner, SetNetwork, Trainable, make_trainable
from gemel.neural.finetune.stage import VALIDATED_STEPS
from gemel.progress import Listener, Progress, as_listener, clock_time
from gemel.storage.bundle import Bundle
from gemel.training.loop import Budget, train
from gemel.vectors.encoder import Encoder, Floats, Ints
from gemel.vectors.logistic import softmax
from gemel.vectors.splits import resample, stratified_split

# Fewer validation rows would stop training at random, and are better spent on it.
FEWEST_VALIDATION_ROWS, ENOUGH_VALIDATION_ROWS, MOST_VALIDATION_ROWS = 8, 100, 1000
LARGEST_VALIDATION_SHARE = 0.6  # which a large group can exceed
# A text is encoded again for each word, so only those are tried that speak most when they stand alone.
TRIED_WORDS, RANKED_WORDS = 16, 2000
ITEMS_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class FinetunedHead(Head):
    """It trains a copy of the encoder, so a later fit from the classifier's model has seen no labels."""

    features: FeatureUnion  # the cleaning of texts, and any metadata
    slots: VisitSlots | None
    encoder: Encoder
    network: SetNetwork
    result: FinetuneResult
    hierarchies: Hierarchies
    thresholds: Doubles | None = None  # to the network, each tag is a label column of no and yes
    novelty: Novelty | None = None

    @classmethod
    def fit(cls, features: FeatureCache, labels: Ints, rows: Ints, config: HeadConfig) -> Self:
        data, settings = features.data, config.finetune_settings(features.model.recipe)
        if not data.is_sets:
            settings = settings.model_copy(update={"merge": "mean", "subset": 1})
        union, slots = features.select({"metadata"} & {*features.names}).fit(rows), VisitSlots.fit(data)
        has_tags, labels, sample_weight = labels.dtype == bool, labels.astype(np.int64), data.sample_weight
        hierarchies = {} if has_tags else find_hierarchies(labels, rows)
        shares = refine_shares(config.shares, labels[rows], hierarchies)
        with on_threads(config.threads), ThreadPoolExecutor(1) as pool:
            if settings.encoder_pace:
                trainable = make_trainable(features.encoder(), features.clean(np.arange(len(data))).items)
            else:
                trainable = Frozen(features.encoder(), features.item_vectors())
            training, validation = _split(
                rows, labels, features.groups, settings.validation, trainable, config.seed
            )
            extras, count = _extra_inputs(data, union, slots), slots.count if slots else 1
            adjustment = np.concatenate(
                [
                    adjust_for_rarity(column[training], column.max() + 1)
                    * (number not in shares and not has_tags)
                    for number, column in enumerate(labels.T)
                ]
            )
            with seeded(config.seed):
                learner = SetLearner(
                    trainable,
                    data.offsets,
                    labels,
                    training,
                    settings,
                    extras,
                    count,
                    sample_weight,
                    adjustment,
                )
            stage = FinetuneStage(
                learner,
                resample(validation, sample_weight[validation]),
                config.seed,
                pool,
                as_device(config.device),
            )
            budget, listener = (
                Budget(config.steps or stage.enough_steps, config.seconds),
                as_listener(config.listener),
            )
            whose = (
                "a baseline with the untrained encoder" if "untrained" in features.names else "the classifier"
            )
            limit = f", for at most {clock_time(budget.seconds)}" if budget.seconds else ""
            listener(Progress(f"Training {whose} on {len(rows):,} rows{limit}."))
            history = _train(stage, budget, listener)
            encoder, network = stage.best()
        network.shift(_shift_to(shares, labels, training, sample_weight))
        out_of_time = not stage.should_stop and history.steps < budget.steps
        result = FinetuneResult(
            network.settings, history, stage.best_step, len(training), len(validation), out_of_time
        )
        if not has_tags:
            return cls(union, slots, encoder, network, result, hierarchies)
        head = cls(union, slots, encoder, network, result, {}, thresholds=np.full(labels.shape[1], 0.5))
        if not len(validation):
            return head
        probabilities = head.predict(data.take(validation))[0].probabilities
        weights = sample_weight[validation]
        return replace(head, thresholds=choose_thresholds(probabilities, labels[validation] > 0, weights))

    def forward(self, raw: Dataset, clean: Dataset) -> tuple[dict[int, Doubles], Blocks]:
        return self._by_column(self.network.logits(self._inputs(raw, clean), raw.offsets)), {}

    @property
    def priors(self) -> dict[int, Doubles]:
        logits = self._by_column(self.network.usual.numpy()[None])
        activate = softmax if self.thresholds is None else expit
        return {column: activate(each)[0] for column, each in logits.items()}

    def explain(self, data: Dataset, column: int, k: int) -> list[Explanation]:
        return [self._explain_row(data.take([row]), column, k) for row in range(len(data))]

    def _explain_row(self, row: Dataset, column: int, k: int) -> Explanation:
        """The network is asked again without each item, each word and each feature of the metadata."""
        decisions, hierarchy = self.predict(row), self.hierarchies.get(column)
        decision = decisions[column] if self.thresholds is None else select_tag(decisions[0], column)
        clean, chosen = clean_texts(row, self.features.boilerplate), select_logits(decision, hierarchy)[0]
        occlusion = _Occlusion(
            self.network, self._inputs(row, clean), hierarchy.fine if hierarchy else column, chosen
        )
        encode = partial(self.encoder.encode, sublinear_tf=True)
        reasons = rank_items(
            row, 0, occlusion.items(), k, lambda item: occlusion.words(item, clean.items[item], encode)
        )
        tables = cast(Sequence[MetadataFeatures], self.features.featurizers)
        facts = tables[0].facts(row, occlusion.metadata()) if tables else ()
        return Explanation(decision.predicted.item(), decision.confidence.item(), reasons, facts=facts)

    def locate(self, row: Dataset, item: int, column: int, slopes: Floats) -> list[Regions]:
        """The network is not linear, so its gradient at the item's vector stands in for weights."""
        inputs, members = self._inputs(row, row), cast(Sequence[Any], self.encoder.members)
        directions = self._by_column(self.network.differentiate(inputs, item))[column] @ slopes
        directions *= np.linalg.norm(inputs[item, : self.encoder.width]) / len(members) ** 0.5
        parts = np.split(directions.astype(np.float32), np.cumsum([each.width for each in members]))
        return [
            regions
            for member, part in zip(members, parts, strict=False)
            for regions in member.locate(row.items[item], part)
        ]

    @property
    def finetuning(self) -> FinetuneResult:
        return self.result

    def to_bundle(self) -> Bundle:
        documents = {"tuning": TypeAdapter(FinetuneResult).dump_json(self.result).decode()}
        if self.hierarchies:
            documents["coarse"] = json.dumps(
                {column: asdict(each) for column, each in self.hierarchies.items()}
            )
        parts = {"features": self.features.to_bundle(), "network": self.network.to_bundle()}
        parts |= self.slots.to_bundles() if self.slots else {}
        if self.result.settings.encoder_pace:
            parts["model"] = Model(self.encoder, {}).to_bundle()
        return Bundle(
            "tuned", documents, {} if self.thresholds is None else {"thresholds": self.thresholds}, parts
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle, model: Model) -> Self:
        encoder = (Model.from_bundle(bundle.parts["model"]) if "model" in bundle.parts else model).encoder
        hierarchies = json.loads(bundle.documents.get("coarse", "{}"))
        return cls(
            FeatureUnion.from_bundle(bundle.parts["features"], encoder),
            VisitSlots.from_bundles(bundle.parts),
            encoder,
            SetNetwork.from_bundle(bundle.parts["network"]),
            TypeAdapter(FinetuneResult).validate_json(bundle.documents["tuning"]),
            {int(column): LabelHierarchy(**each) for column, each in hierarchies.items()},
            thresholds=bundle.arrays.get("thresholds"),
        )

    def _inputs(self, raw: Dataset, clean: Dataset) -> Floats:
        vectors = self.encoder.encode(clean.items, sublinear_tf=True)
        return np.hstack([vectors, _extra_inputs(raw, self.features, self.slots)])

    def _by_column(self, logits: Floats) -> dict[int, Doubles]:
        if self.thresholds is not None:
            return {0: (logits[:, 1::2] - logits[:, ::2]).astype(np.float64)}
        return {column: each.astype(np.float64) for column, each in enumerate(self.network.by_column(logits))}


def _extra_inputs(data: Dataset, features: FeatureUnion, slots: VisitSlots | None) -> Floats:
    """Return what follows each item's vector: its visit's slot, and its set's metadata."""
    blocks = features.transform(data).values() if features.featurizers else ()
    parts = [block.repeat(data.sizes, axis=0) for block in blocks]
    first = slots.assign(data)[:, None] if slots else np.empty((len(data.items), 0))
    return np.hstack([first, *parts]).astype(np.float32)


def _shift_to(shares: NamedShares, labels: Ints, rows: Ints, sample_weight: Floats) -> Floats:
    """Return what to add to the logits of all label columns, which were learned from these `rows`."""
    shifts = []
    for number, column in enumerate(labels.T):
        counts = np.bincount(column[rows], sample_weight[rows], column.max() + 1)
        shifts.append(
            shift_priors(counts / counts.sum(), shares.get(number, np.full(len(counts), np.nan)))[1]
        )
    return np.concatenate(shifts)


def _split(
    rows: Ints, labels: Ints, groups: Ints, share: float, trainable: Trainable, seed: int
) -> tuple[Ints, Ints]:
    """Return the rows to train on and those that stop training: at most as many as can be checked often."""
    most = np.clip(VALIDATED_STEPS * trainable.capacity, ENOUGH_VALIDATION_ROWS, MOST_VALIDATION_ROWS)
    rng, share = np.random.default_rng(seed), min(share, most / len(rows))
    training, validation = stratified_split(labels[rows], groups[rows], share, rng)
    if FEWEST_VALIDATION_ROWS <= len(validation) <= LARGEST_VALIDATION_SHARE * len(rows):
        return rows[training], rows[validation]
    return rows, rows[:0]


def _train(stage: FinetuneStage, budget: Budget, listener: Listener) -> StageHistory:
    start = history = StageHistory(
        targets=stage.targets, neural=True, finished=True, parameters=stage.parameters
    )
    for history in train(stage, budget, start):
        done = budget.progress(history.steps, history.seconds)
        left = history.seconds * (1 - done) / done
        listener(Progress("fine-tuning", history.steps, done, left, history.samples[-1].losses))
        if stage.should_stop:
            break
    return history


class _Occlusion:
    """How far the log-odds of one row's prediction fall when some of its `inputs` are taken away.

    A set's logits are the mean of its parts', so a change to an item needs only its part run again.
    """

    def __init__(self, network: SetNetwork, inputs: Floats, column: int, chosen: NDArray[np.bool_]) -> None:
        self._network, self._inputs, self._column, self._chosen = network, inputs, column, chosen
        items, offsets, _ = network.parts(inputs, np.array([0, len(inputs)]))
        self._parts = [items[start:stop] for start, stop in pairwise(offsets)]
        self._part_of = {item: number for number, part in enumerate(self._parts) for item in part.tolist()}
        self._part_logits = self._run(inputs[items], offsets)
        self._logits = self._part_logits.mean(axis=0, keepdims=True)

    def items(self) -> Floats:
        effects = np.zeros(len(self._inputs), np.float32)
        for part in self._parts:
            effects[part] = self._replace(part, np.zeros((len(part), self._network.inputs), np.float32))
        return effects

    def words(self, item: int, text: str, encode: Any) -> Mapping[str, Any]:
        def falls(texts: Sequence[str]) -> Floats:
            return self._replace(np.full(len(texts), item), encode(texts))

        def remove(word: str) -> str:
            return str(WORD.sub(lambda match: "" if match[0].lower() == word else match[0], text))

        spellings = list({word.lower(): word for word in WORD.findall(text)}.values())[:RANKED_WORDS]
        if not spellings or item not in self._part_of:
            return {}
        if len(spellings) > TRIED_WORDS:
            spellings = [spellings[at] for at in np.argsort(falls(spellings), kind="stable")[:TRIED_WORDS]]
        words = [each.lower() for each in spellings]
        return dict(zip(words, falls([*map(remove, words)]), strict=True))

    def metadata(self) -> Floats:
        """Each feature of the metadata is set to zero, which is a number's mean."""
        count, whole = self._network.meta, np.array([0, len(self._inputs)])
        masks = 1 - np.eye(self._inputs.shape[1], dtype=np.float32)[self._inputs.shape[1] - count :]
        logits = [self._network.logits(self._inputs * mask, whole) for mask in masks]
        return (
            self._fall_to(self._network.by_column(np.vstack(logits))[self._column]) if count else masks[:, 0]
        )

    def _replace(self, items: Ints, vectors: Floats) -> Floats:
        """Return the fall if each of these `items`, all of one part, had that vector instead."""
        number = self._part_of[int(items[0])]
        part, changed = self._parts[number], []
        inputs = np.hstack([vectors, self._inputs[items, self._network.inputs :]])
        at_once = max(ITEMS_AT_ONCE // len(part), 1)
        for start in range(0, len(items), at_once):
            some = slice(start, start + at_once)
            replaced = (items[some, None] == part)[..., None]  # (variants, items of the part, 1)
            variants = np.where(replaced, inputs[some, None], self._inputs[part])
            changed.append(self._run(np.concatenate(variants), np.arange(len(variants) + 1) * len(part)))
        return self._fall_to(
            self._logits + (np.vstack(changed) - self._part_logits[number]) / len(self._parts)
        )

    def _run(self, inputs: Floats, offsets: Ints) -> Floats:
        return self._network.by_column(self._network.part_logits(inputs, offsets))[self._column]

    def _fall_to(self, logits: Floats) -> Floats:
        both = np.vstack([self._logits, logits])
        log_odds: Floats = logsumexp(both[:, self._chosen], axis=1) - logsumexp(
            both[:, ~self._chosen], axis=1
        )
        return np.asarray(log_odds[0] - log_odds[1:])

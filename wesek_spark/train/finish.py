"""From the trainer's two matrices to the final vectors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from wesek_spark.geometry import whitener
from wesek_spark.graph.store import StoredGraph
from wesek_spark.model.exchange import row_blocks
from wesek_spark.settings.train import TrainSettings
from wesek_spark.train import groups
from wesek_spark.train.pull import Pull


def pull_of_lists(graph: StoredGraph, words: list[str], strength: float) -> Pull:
    entries = groups.by_adjacent_entries(graph, words)
    return Pull(entries, strength, doubt=0.5, whitening=1, forms=groups.word_forms(words))


@dataclass(frozen=True)
class Finish:
    words: list[str]
    counts: np.ndarray
    settings: TrainSettings
    source: StoredGraph | csr_array | None = None
    """What the graph's pull comes from: stored lists, or a lexicon's edges."""

    def __call__(self, inputs: np.ndarray, outputs: np.ndarray, *, out: np.ndarray) -> np.ndarray:
        """Fill `out` with the first len(out) final vectors. If it is `inputs` itself, both matrices are used up."""
        if not self.settings.reshapes:
            if out is not inputs:
                out[:] = inputs[: len(out)]
            return out
        self._blend(inputs, outputs, out)
        for pull in self._pulls(len(out)):
            pull.apply(out, outputs if out is inputs else np.empty_like(out))
        return out

    def _blend(self, inputs: np.ndarray, outputs: np.ndarray, out: np.ndarray) -> None:
        settings = self.settings
        # A plain mean is that of the rare words, which are most of a vocabulary, and would shift all the others.
        shares = np.maximum(self.counts, 1) ** 0.75
        shares = (shares / shares.sum()).astype(np.float32)
        mean, axes = np.zeros(inputs.shape[1], np.float32), None

        def centred(rows: slice) -> np.ndarray:
            return inputs[rows] + np.float32(settings.output_weight) * outputs[rows] - mean

        if settings.center and len(inputs) > 1:
            mean += sum(shares[rows] @ centred(rows) for rows in row_blocks(inputs))
        if settings.whiten:
            scaled = (centred(rows) * np.sqrt(shares[rows, None]) for rows in row_blocks(inputs))
            covariance = np.zeros((inputs.shape[1],) * 2)
            for block in scaled:
                covariance += block.T @ block
            axes = whitener(covariance, settings.whiten)
        for rows in row_blocks(out):
            block = centred(slice(rows.start, min(rows.stop, len(out))))
            out[rows] = block if axes is None else block @ axes

    def _pulls(self, size: int) -> Iterator[Pull]:
        """Spelling comes last, so that what the lists say of "violin" reaches "violinists" too."""
        words, strength = self.words[:size], self.settings.graph_pull
        if strength and isinstance(self.source, StoredGraph):
            yield pull_of_lists(self.source, words, strength)
        elif strength and isinstance(self.source, csr_array):
            # Training has already gone far with a lexicon, and a longer step costs analogies.
            edges = groups.by_edge(self.source[:size, :size])
            yield Pull(edges, strength / 4, doubt=0.1, whitening=0, forms=groups.word_forms(words))
        if self.settings.subwords:
            need = (1 + self.counts[:size] / 100) ** -0.25
            yield Pull(groups.by_spelling(words), self.settings.subwords * need, doubt=0.5, whitening=0.5)

"""`wesek train`: text and perhaps a graph in, a MODEL out, resuming from a checkpoint where there is one."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from wesek_spark import machine, storage
from wesek_spark.corpus.encode import EncodedCorpus, corpus_inputs, encode_corpus
from wesek_spark.errors import InputError
from wesek_spark.graph.edges import graph_identity
from wesek_spark.model.exchange import row_blocks
from wesek_spark.model.write import CHECKPOINT, FILES, model_output, write_model
from wesek_spark.progress import log
from wesek_spark.settings.corpus import CorpusSettings
from wesek_spark.settings.train import TrainSettings
from wesek_spark.storage import Locations
from wesek_spark.storage.manifest import Manifest, Output, fingerprint
from wesek_spark.text import RULE_VERSION
from wesek_spark.train import checkpoint, matrices, start
from wesek_spark.train.engine import State, map_tokens, run_epoch
from wesek_spark.train.finish import Finish
from wesek_spark.train.graph import edge_table, lay_graph, pull_source, stored_graph
from wesek_spark.train.plan import Plan, make_plan

Rotate = Callable[[list[str], np.ndarray], np.ndarray]
WORDS_TO_ALIGN = 200_000


@contextmanager
def corpus_folder(out: str, given: Path | None = None) -> Iterator[Path]:
    """Where the token ids go. Inside a local `out` they outlast a failure, so that the rerun need not read the text."""
    if given:
        yield given
    elif storage.is_local(out):
        folder = Path(storage.absolute(out), ".wesek-corpus")
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    else:
        with tempfile.TemporaryDirectory(prefix="wesek-") as scratch:
            yield Path(scratch)


def train(
    corpus: Locations,
    out: str,
    settings: TrainSettings,
    corpus_settings: CorpusSettings,
    *,
    graph: str | None = None,
    init: str | None = None,
    workers: int | None = None,
    corpus_cache: Path | None = None,
    rotate: Rotate | None = None,
) -> Manifest:
    """`rotate` takes the most frequent words and their final vectors, and gives a rotation for the whole model."""
    started, output, workers = time.monotonic(), model_output(out), workers or machine.cores()
    identity, phrases = _describe_graph(graph, corpus_settings)
    corpus_settings = replace(corpus_settings, phrases=bool(phrases))
    if init and storage.absolute(init) == output.folder:
        raise InputError(f"--init and --out are both {out}, so a failure could lose the vectors. Choose another --out.")
    record = corpus_settings.record() | settings.record() | {"word_rule": RULE_VERSION}
    inputs = {"corpus": corpus_inputs(corpus), "graph": identity, "init": init and start.identity(init)}
    if manifest := output.current(record, inputs):
        log.info("train: %s is up to date", output.folder)
        return manifest
    edges = edge_table(graph) if graph and settings.graph_weight else None
    output.claim()
    with corpus_folder(out, corpus_cache) as cache:
        text = encode_corpus(corpus, corpus_settings, cache, workers=workers, phrases=phrases)
        matrices.check_fit(len(text.counts), settings.dimensions)
        counters: dict[str, Any] = {}
        if edges is not None:
            edges, counters = lay_graph(edges, text.words, text.counts, str(graph))
        plan = make_plan(map_tokens(text.path), text.counts, edges, settings)
        finish = Finish(text.words, text.counts, settings, pull_source(graph, edges))
        del edges
        _require_context(plan.tokens)
        pa.default_memory_pool().release_unused()
        state, measures = _learn(plan, text, output, fingerprint(record, inputs), init, workers)
        del plan
        _write(output, state, finish, rotate)
        counters |= {"corpus": text.counters, "words": len(text.counts), "tokens": text.total_tokens, **measures}
        counters["graph_path"] = graph and storage.absolute(graph)
        seconds = time.monotonic() - started
        manifest = output.commit(FILES, settings=record, inputs=inputs, counters=counters, seconds=seconds)
    log.info(
        "train: %s words x %d dimensions from %s tokens in %.1f s, in %s",
        *(f"{len(text.counts):,}", settings.dimensions, f"{text.total_tokens:,}", seconds, output.folder),
    )
    return manifest


def _describe_graph(graph: str | None, corpus_settings: CorpusSettings) -> tuple[Any, list[str]]:
    """What the manifest records of the graph, and its phrases, which the corpus must have as tokens too."""
    stored = stored_graph(graph)
    if corpus_settings.phrases and not (stored and stored.manifest.settings["phrases"]):
        raise InputError("Phrases come from the lists. Pass --graph with a graph that was built with --phrases.")
    return graph and graph_identity(graph), stored.phrases if stored else []


def _require_context(tokens: np.ndarray) -> None:
    pieces = (tokens[start : start + 2**20 + 1] >= 0 for start in range(0, len(tokens), 2**20))
    if not any((known[1:] & known[:-1]).any() for known in pieces):
        raise InputError(
            "No line of the corpus has two words of the vocabulary, so there is no context to learn from. "
            "Put a sentence or paragraph on each line, or lower --min-count."
        )


def _learn(
    plan: Plan, text: EncodedCorpus, output: Output, key: str, init: str | None, workers: int
) -> tuple[State, dict[str, Any]]:
    settings, path = plan.settings, output.path(CHECKPOINT)
    shape = len(text.counts), settings.dimensions
    state = State(matrices.allocate(*shape), matrices.allocate(*shape))
    if checkpoint.restore(path, key, state):
        done = state.position.turn / plan.chunks
        log.info("train: resuming epoch %d at %.0f%%", state.position.epoch + 1, 100 * done)
    else:
        matrices.randomise(state.inputs[:, : settings.dimensions], settings.seed)
        if init:
            found = start.start_from(init, text.words, state, settings.dimensions)
            log.info("train: %s of %s words start from %s", f"{found:,}", f"{len(text.counts):,}", init)

    def save() -> None:
        checkpoint.save(path, key, state)

    epochs_left = settings.epochs - state.position.epoch - state.position.turn / plan.chunks
    seconds = 0.0
    while state.position.epoch < settings.epochs:
        started = time.monotonic()
        run_epoch(plan, state, workers=workers, words=text.total_tokens, checkpoint=save)
        seconds += time.monotonic() - started
        if state.position.epoch < settings.epochs:  # After the last epoch, the model itself is written.
            save()
    return state, {
        "losses": state.position.losses,
        "graph_bias": state.position.bias,
        "words_per_second": round(epochs_left * text.total_tokens / seconds),
        "workers": workers,
    }


def _write(output: Output, state: State, finish: Finish, rotate: Rotate | None) -> None:
    inputs, outputs = (matrix[:, : finish.settings.dimensions] for matrix in (state.inputs, state.outputs))
    frequent = np.empty_like(inputs[: WORDS_TO_ALIGN if rotate else 0])
    if rotate:
        rotation = rotate(finish.words[:WORDS_TO_ALIGN], finish(inputs, outputs, out=frequent)).astype(np.float32)
        for matrix in (inputs, outputs, frequent):
            for rows in row_blocks(matrix):
                matrix[rows] = matrix[rows] @ rotation

    def final() -> np.ndarray:
        """Finishing turned matrices gives the turned result, so a vocabulary that was all aligned is done."""
        return frequent if len(frequent) == len(inputs) else finish(inputs, outputs, out=inputs)

    write_model(output, finish.words, finish.counts, inputs, outputs, final)

"""Apply a graph to vectors that are already trained."""

import os
import time

import numpy as np

from wesek_spark import machine
from wesek_spark.errors import InputError
from wesek_spark.graph.edges import describe, map_edges, read_edges
from wesek_spark.graph.retrofit import retrofit_in_place
from wesek_spark.graph.store import StoredGraph
from wesek_spark.model.exchange import implied_format, read_vectors, vector_format, vectors_file, write_vectors
from wesek_spark.pipeline.export import new_file
from wesek_spark.progress import log
from wesek_spark.settings.retrofit import RetrofitSettings
from wesek_spark.settings.train import TrainSettings
from wesek_spark.train.finish import pull_of_lists
from wesek_spark.train.graph import stored_graph

PULL_PER_STRENGTH = TrainSettings().graph_pull / RetrofitSettings().strength
"""So that the default strength gives the trainer's default pull."""


def retrofit(
    vectors: str | os.PathLike[str],
    graph: str | os.PathLike[str],
    out: str | os.PathLike[str],
    settings: RetrofitSettings | None = None,
    *,
    format: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
) -> dict[str, int]:
    """Write the moved vectors to the file `out`, and return the counts of words, and of any edges used and skipped."""
    started, out, settings = time.monotonic(), new_file(out, overwrite=overwrite), settings or RetrofitSettings()
    format = vector_format(out, format or implied_format(out) or "binary")
    vectors_file(vectors)
    source = (None if settings.average else stored_graph(graph)) or read_edges(graph)
    given = read_vectors(vectors)
    words, matrix = given.words, given.matrix if given.matrix.flags.writeable else np.array(given.matrix)
    del given
    if isinstance(source, StoredGraph):
        pull, counters = pull_of_lists(source, words, PULL_PER_STRENGTH * settings.strength), {}
        if not pull.groups.nnz:
            raise InputError(f"No list in {graph} holds two words of {vectors}. Use a crawl in their language.")
        moved = pull.apply(matrix, np.empty_like(matrix))
    else:
        adjacency = map_edges(source, words, source=os.fspath(graph))
        del source
        log.info("retrofit: %s", describe(counters := adjacency.counters))
        moved = retrofit_in_place(matrix, adjacency.matrix, settings, workers or machine.cores())
    write_vectors(words, matrix, out, format)
    log.info(
        "retrofit: moved %s of %s words in %.1f s: %s", f"{moved:,}", f"{len(words):,}", time.monotonic() - started, out
    )
    return {"words": len(words), "words_moved": moved, **counters}

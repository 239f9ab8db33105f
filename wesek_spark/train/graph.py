"""The graph that training uses, and how much of the corpus it reaches."""

import os
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from wesek_spark.errors import InputError
from wesek_spark.graph.edges import SCHEMA, describe, map_edges, names_folder, read_edges
from wesek_spark.graph.store import StoredGraph
from wesek_spark.progress import log
from wesek_spark.train.plan import is_lexicon

GraphLike: TypeAlias = str | os.PathLike[str] | pa.Table | Iterable[tuple[str, str] | tuple[str, str, float]]


def edge_table(graph: GraphLike) -> pa.Table:
    if isinstance(graph, str | os.PathLike):
        return read_edges(graph)
    if isinstance(graph, pa.Table):
        return graph
    rows = [(*edge, 1.0)[:3] if isinstance(edge, tuple | list) else () for edge in graph]
    if not rows or any(len(row) < 3 or not row[2] >= 0 for row in rows):
        raise InputError("graph= needs a path, or (word, neighbour) or (word, neighbour, weight of 0 or more) tuples.")
    return pa.table([list(column) for column in zip(*rows, strict=True)], schema=SCHEMA)


def stored_graph(graph: GraphLike | None) -> StoredGraph | None:
    """The GRAPH folder, unless the graph is a file or in memory."""
    if isinstance(graph, str | os.PathLike) and names_folder(graph):
        return StoredGraph(graph)
    return None


def pull_source(graph: GraphLike | None, edges: csr_array | None) -> StoredGraph | csr_array | None:
    """Mined edges without their lists give no pull: most of what helps there was pruned away."""
    if edges is None:
        return None
    return stored_graph(graph) or (edges if is_lexicon(edges) else None)


def lay_graph(edges: pa.Table, words: list[str], counts: np.ndarray, source: str) -> tuple[csr_array, dict[str, Any]]:
    """The edges between word ids, and counters: the share of words and tokens with a neighbour, also by rank."""
    adjacency = map_edges(edges, words, source=source)
    covered = np.diff(adjacency.matrix.indptr) > 0
    ends = [*(10**power for power in range(2, len(str(len(words) - 1)))), len(words)]
    coverage: dict[str, Any] = {
        "words": float(covered.mean()),
        "tokens": float(counts[covered].sum() / counts.sum()),
        "by_rank": [
            {"first": start + 1, "last": end, "words": float(covered[start:end].mean())}
            for start, end in zip([0, *ends], ends, strict=False)
        ],
    }
    log.info("graph: %s", describe(adjacency.counters))
    log.info("graph: covers %.1f%% of words and %.1f%% of tokens", 100 * coverage["words"], 100 * coverage["tokens"])
    return adjacency.matrix, {"graph": adjacency.counters, "coverage": coverage}

"""`wesek run`: extract, graph and train, each redone only if it is missing or stale, then the report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wesek_spark import storage
from wesek_spark.corpus.encode import corpus_inputs, encode_corpus
from wesek_spark.errors import InputError
from wesek_spark.evaluate.suite import Suite
from wesek_spark.extract.sources import select
from wesek_spark.graph import layout
from wesek_spark.model.write import model_output
from wesek_spark.pipeline.extract import extract, text_corpus
from wesek_spark.pipeline.graph import build_graph
from wesek_spark.pipeline.train import corpus_folder, train
from wesek_spark.report import write_report
from wesek_spark.settings.recipe import Recipe
from wesek_spark.spark.session import Cluster
from wesek_spark.storage import Location, Locations, pointer
from wesek_spark.storage.manifest import Manifest, Output
from wesek_spark.train import matrices, start

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def _check(crawl: Sequence[Location], out: str, recipe: Recipe, corpus: Sequence[Location], init: str | None) -> None:
    """Everything that can be found wrong without long work."""
    if storage.stat(out):
        raise InputError(f"{out} is a file. Name a folder with --out.")
    if pointer.read(out)[0] is not None:
        raise InputError(f"{out} is a store of versions. Use wesek refresh for it, or choose another --out.")
    Output(storage.join(out, "graph"), "graph", layout.PATTERNS)
    model_output(storage.join(out, "model"))
    recipe.graph.record()
    select(crawl, recipe.crawl).refuse_whole_crawl()
    if corpus:
        corpus_inputs(corpus)
    if init:
        start.identity(init)


def run(
    crawl: Locations,
    out: Location,
    recipe: Recipe | None = None,
    *,
    corpus: Locations = (),
    init: str | None = None,
    control: bool = False,
    data: str | None = None,
    workers: int | None = None,
    spark: "SparkSession | None" = None,
) -> Manifest:
    """Returns the model's manifest. With `control`, `out/control` gets the same recipe without the graph.

    `data` is a folder of test sets for the report's scores.
    """
    crawl, corpus = storage.paths(crawl), storage.paths(corpus)
    out, recipe = storage.absolute(out), recipe or Recipe()
    inside = partial(storage.join, out)
    _check(crawl, out, recipe, corpus, init)
    if data:
        Suite(data)
    if control:
        model_output(inside("control"))
    # A local run keeps its token ids, so that training it again with other settings need not read the text.
    with corpus_folder(out, Path(out, "_corpus") if storage.is_local(out) else None) as cache:
        with Cluster(workers, spark) as cluster:
            cluster.check()
            if corpus and not recipe.corpus.phrases:  # An unusable corpus should fail before the crawl is read.
                words = len(encode_corpus(corpus, recipe.corpus, cache, workers=cluster.workers).counts)
                matrices.check_fit(words, recipe.train.dimensions)
            text = None if corpus else inside("text")
            extract(
                crawl,
                inside("lists"),
                recipe.extract,
                cluster,
                crawl=recipe.crawl,
                text_out=text,
                text=recipe.text,
                text_domains=recipe.graph,
            )
            corpus = text_corpus(text) if text else corpus
            build_graph(
                inside("lists"),
                inside("graph"),
                recipe.graph,
                cluster,
                corpus=corpus,
                corpus_settings=recipe.corpus,
                corpus_cache=cache,
            )
        learn = partial(train, corpus, graph=inside("graph"), init=init, workers=workers, corpus_cache=cache)
        manifest = learn(inside("model"), recipe.train, recipe.corpus)
        if control:
            learn(inside("control"), replace(recipe.train, graph_weight=0.0), recipe.corpus)
    write_report(out, data=data)
    return manifest

"""The graph stage against a DataFrame explode-and-groupBy of the same equations, on generated lists.

    python benchmarks/graph.py SCRATCH [--lists 500000 5000000] [--sides blocks dataframe] [--skewed]

Each side runs in a process of its own, and is timed from its start, the JVM's included, to its end.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from graph_lists import write_lists

from wesek_spark.settings.corpus import CorpusSettings
from wesek_spark.settings.graph import GraphSettings

SIDES = ("blocks", "dataframe")
LISTS_PER_SHUFFLE_PARTITION = 125_000


def shuffled_bytes(context) -> int:
    spark = context._jsc.sc()
    spark.listenerBus().waitUntilEmpty()
    return spark.statusStore().executorSummary("driver").totalShuffleWrite()


def run_side(side: str, folder: Path, n_lists: int, workers: int) -> dict[str, float]:
    settings = GraphSettings.preset("paper")
    if side == "dataframe":
        import graph_dataframe

        spark = graph_dataframe.session(workers, max(2 * workers, n_lists // LISTS_PER_SHUFFLE_PARTITION))
        graph_dataframe.build(spark, folder, folder / side, settings)
        return {"shuffle_mb": shuffled_bytes(spark.sparkContext) / 1e6}

    from wesek_spark.pipeline.graph import build_graph
    from wesek_spark.spark.session import Cluster

    with Cluster(workers) as cluster:
        corpus = {"corpus": folder / "words.txt", "corpus_settings": CorpusSettings(min_count=1)}
        manifest = build_graph(folder / "lists", folder / side, settings, cluster, **corpus)
        counts = {name: manifest.counters[name] for name in ("pairs", "edges_scored", "edges", "evidence_lists")}
        return counts | {"shuffle_mb": shuffled_bytes(cluster.context) / 1e6}


def measure(command: list[str]) -> dict[str, float]:
    """Wall and CPU time of a process and all that it starts, and the peak memory of each kind of process."""
    started, cpu, peaks = time.perf_counter(), {}, {"driver_mb": 0.0, "jvm_mb": 0.0, "worker_mb": 0.0}
    driver = psutil.Popen(command, stdout=subprocess.PIPE)
    while driver.poll() is None:
        with suppress(psutil.Error):
            for process in [driver, *driver.children(recursive=True)]:
                kind = "driver_mb" if process is driver else "jvm_mb" if process.name() == "java" else "worker_mb"
                cpu[process.pid] = max(cpu.get(process.pid, 0), sum(process.cpu_times()[:2]))
                peaks[kind] = max(peaks[kind], process.memory_info().rss / 1e6)
        time.sleep(0.1)
    if driver.returncode:
        sys.exit(f"{' '.join(command)} failed")
    times = {"seconds": time.perf_counter() - started, "cpu_seconds": sum(cpu.values())}
    return times | peaks | json.loads(driver.stdout.readline())


def agreement(folder: Path) -> float:
    """The share of either side's edges that the other has too. Floats break a few ties otherwise than integers."""
    ours, theirs = (pq.read_table(folder / side, columns=["word", "neighbor", "score"]) for side in SIDES)
    both = ours.join(theirs.cast(ours.schema), ["word", "neighbor"], join_type="inner", right_suffix="_theirs")
    same = pc.less(pc.abs(pc.subtract(pc.divide(both["score"], both["score_theirs"]), 1)), 1e-6)
    return pc.sum(same.cast(pa.int64())).as_py() / max(len(ours), len(theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--lists", type=int, nargs="+", default=[500_000, 5_000_000])
    parser.add_argument("--sides", choices=SIDES, nargs="*", default=SIDES)
    parser.add_argument("--skewed", action="store_true")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(json.dumps(run_side(args.sides[0], args.scratch, args.lists[0], args.workers)), flush=True)
        return
    for n_lists in args.lists:
        folder, results = args.scratch.absolute() / f"{'skewed' if args.skewed else 'zipf'}-{n_lists}", {}
        write_lists(folder, n_lists, skewed=args.skewed)
        for side in args.sides:
            shutil.rmtree(folder / side, ignore_errors=True)
            flags = f"--child --lists {n_lists} --sides {side} --workers {args.workers}".split()
            results[side] = measure([sys.executable, __file__, str(folder), *flags])
            figures = {name: round(value, 1) for name, value in results[side].items()}
            print(json.dumps({"lists": n_lists, "side": side, **figures}), flush=True)
        if len(results) == len(SIDES):
            ratio = results["dataframe"]["seconds"] / results["blocks"]["seconds"]
            print(json.dumps({"lists": n_lists, "ratio": round(ratio, 2), "same_edges": round(agreement(folder), 6)}))


if __name__ == "__main__":
    main()

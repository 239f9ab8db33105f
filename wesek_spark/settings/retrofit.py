"""Settings of `wesek retrofit`."""

from dataclasses import dataclass

from wesek_spark.settings.base import Settings, setting


@dataclass(frozen=True, kw_only=True)
class RetrofitSettings(Settings):
    average: bool = setting(False, "average along a GRAPH's edges, as for a file of edges, instead of using its lists")
    iterations: int = setting(10, "rounds of averaging", low=1, high=1000)
    strength: float = setting(0.5, "how far words move; in averaging, the neighbours' share", above=0, high=1)
    symmetric: bool = setting(False, "average both words of each edge, for a list that names each pair once")
    keep_lengths: bool = setting(True, "after averaging, give each vector its old length back; off is as published")

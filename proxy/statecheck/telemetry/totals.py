"""Adds up the metrics of several processes, which come and go."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from prometheus_client import Metric
from prometheus_client.samples import Exemplar, Sample

# Other gauges, such as memory, are summed.
_LOWEST = ("_up", "_start_time_seconds", "_never_applied")


class _Series(NamedTuple):
    family: str
    name: str
    labels: tuple[tuple[str, str], ...]


class Totals:
    """A counter takes in each process's increase, so it cannot fall: not even by a rounding error."""

    def __init__(self) -> None:
        self._families: dict[str, tuple[str, str]] = {}
        self._lasting: dict[_Series, Sample] = {}
        self._counted: defaultdict[Hashable, dict[_Series, float]] = defaultdict(dict)
        self._gauges: dict[Hashable, dict[_Series, Sample]] = {}

    def update(self, process: Hashable, families: Iterable[Metric]) -> None:
        gauges = self._gauges[process] = {}
        for family in families:
            self._families[family.name] = (family.documentation, family.type)
            for sample in family.samples:
                series = _Series(family.name, sample.name, tuple(sample.labels.items()))
                if family.type == "gauge":
                    gauges[series] = sample
                elif sample.name.endswith("_created"):
                    self._lasting.setdefault(series, sample)
                else:
                    self._add(self._counted[process], series, sample)

    def retire(self, process: Hashable) -> None:
        """What it counted stays; its gauges go."""
        self._counted.pop(process, None)
        self._gauges.pop(process, None)

    def collect(self) -> list[Metric]:
        samples = dict(self._lasting)
        for gauges in self._gauges.values():
            for series, sample in gauges.items():
                values = [sample.value, *([samples[series].value] if series in samples else [])]
                samples[series] = sample._replace(
                    value=min(values) if sample.name.endswith(_LOWEST) else sum(values)
                )
        families = {name: Metric(name, *about) for name, about in self._families.items()}
        for series, sample in samples.items():
            families[series.family].samples.append(sample)
        return list(families.values())

    def _add(self, counted: dict[_Series, float], series: _Series, sample: Sample) -> None:
        total = self._lasting.get(series) or sample._replace(value=0)
        before = counted.get(series, 0)
        counted[series] = max(before, sample.value)
        self._lasting[series] = total._replace(
            value=total.value + (counted[series] - before),
            exemplar=max(total.exemplar, sample.exemplar, key=_time),
        )


def _time(exemplar: Exemplar | None) -> float:
    return float(exemplar.timestamp or 0) if exemplar else -1

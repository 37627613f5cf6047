"""A luigi pipeline that uploads a text, counts its words in a JobTask, and downloads the counts."""

from collections.abc import Iterator
from pathlib import Path

import luigi
from luigi.contrib.hadoop import JobTask
from luigi.contrib.hdfs import HdfsTarget, PlainDir


class Upload(luigi.Task):
    folder = luigi.Parameter()

    def output(self) -> HdfsTarget:
        return HdfsTarget(f"{self.folder}/text.txt")

    def run(self) -> None:
        with self.output().open("w") as out:
            out.write(Path("text.txt").read_text())


class Count(JobTask):
    folder = luigi.Parameter()
    n_reduce_tasks = 3

    def requires(self) -> Upload:
        return Upload(self.folder)

    def output(self) -> HdfsTarget:
        return HdfsTarget(f"{self.folder}/counts", format=PlainDir)

    def mapper(self, line: str) -> Iterator[tuple[str, int]]:
        for word in line.split():
            yield word, 1

    def reducer(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    combiner = reducer


class Report(luigi.Task):
    folder = luigi.Parameter()

    def requires(self) -> Count:
        return Count(self.folder)

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget("report.txt", format=luigi.format.Nop)

    def run(self) -> None:
        with self.input().open("r") as counts, self.output().open("w") as out:
            out.write(b"".join(sorted(counts)))

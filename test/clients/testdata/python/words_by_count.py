"""An mrjob job that counts words, and then lists the words that have each count."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.step import MRStep


class WordsByCount(MRJob):
    SORT_VALUES = True

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--forbid", help="a word at which the second step fails")

    def steps(self) -> list[MRStep]:
        return [
            MRStep(mapper=self.split, combiner=self.add, reducer=self.add),
            MRStep(mapper=self.swap, reducer=self.join),
        ]

    def split(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        self.increment_counter("text", "lines")
        for word in line.split():
            yield word, 1

    def add(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    def swap(self, word: str, count: int) -> Iterator[tuple[int, str]]:
        if word == self.options.forbid:
            raise ValueError(f"{word} is forbidden")
        # The words arrive in order. Spelt backwards they do not, so only SORT_VALUES can order them.
        yield count, word[::-1]

    def join(self, count: int, words: Iterator[str]) -> Iterator[tuple[int, str]]:
        yield count, " ".join(words)


if __name__ == "__main__":
    WordsByCount.run()

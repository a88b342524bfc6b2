"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable

SYNTHETIC = "Synthetic data: some or all of the input is generated, so the results are not real."


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 collision', '7,933 collisions'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], *, last: str = "and", most: int = 12) -> str:
    """'a, b and c', cut short after `most` items."""
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts = [*texts[:most], f"{len(texts) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def spans(numbers: Iterable[int]) -> str:
    """Whole numbers with runs joined: '2015 to 2017 and 2019'."""
    runs: list[list[int]] = []
    for number in sorted({int(number) for number in numbers}):
        if runs and number == runs[-1][-1] + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return listed(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)

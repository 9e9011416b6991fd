"""Writes the inputs of wide.suite into the current folder, the same each time."""

import random
import string
from collections.abc import Iterable, Iterator
from pathlib import Path

rng = random.Random(1)
VOCABULARY = [
    "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 10))) for _ in range(5000)
]


def words(count: int) -> str:
    return " ".join(rng.choices(VOCABULARY, k=count))


def prose(lines: int) -> list[str]:
    return [words(10) for _ in range(lines)]


def functions() -> Iterator[str]:
    for number in range(2000):
        a, b, c = (f"{word}_{number}" for word in words(3).split())
        yield (
            f"static int f{number}(struct node *{a}, int {b}) {{ int {c} = 0; "
            f"for (int i = 0; i < {b}; i++) {{ if ({a}->kind == i && {a}->next) "
            f'{c} += visit({a}->next, "{words(3)}", {b} * i + {c}, lookup({a}, i)); '
            f"else {c}--; }} return {c}; }}"
        )


def catalog() -> Iterator[str]:
    yield "<catalog>"
    for number in range(120_000):
        tags = "".join(f"<tag>{word}</tag>" for word in words(number % 4).split())
        yield (
            f'<item id="{number}"><name>{words(2)}</name><price>{rng.randrange(1000)}</price>'
            f"<note>{words(number % 12)}</note>{tags}</item>"
        )
    yield "</catalog>"


def schedule() -> Iterator[str]:
    """Many small job-shop questions in one session, as a verifier asks them."""
    jobs = range(8)
    yield from (f"(declare-const start{job} Int)" for job in jobs)
    for _ in range(700):
        ends = [f"(+ start{job} {rng.randint(1, 20)})" for job in jobs]
        yield "(push)"
        for job in jobs:
            yield f"(assert (and (>= start{job} {rng.randrange(20)}) (<= {ends[job]} 150)))"
            for other in range(job):
                yield f"(assert (or (<= {ends[job]} start{other}) (<= {ends[other]} start{job})))"
        yield "(check-sat) (pop)"


def history() -> Iterator[str]:
    """For git fast-import: each commit changes a line in a few files."""
    files = [prose(rng.randint(20, 300)) for _ in range(100)]
    for commit in range(700):
        yield f"commit refs/heads/main\ncommitter bench <> {commit} +0000\ndata 0"
        for number in rng.sample(range(len(files)), 5):
            lines = files[number]
            lines[rng.randrange(len(lines))] = words(10)
            text = "\n".join(lines)
            yield f"M 644 inline {number % 10}/{number}.txt\ndata {len(text)}\n{text}"


def commands() -> Iterator[str]:
    """For Redis, which leaves the freeing of a flushed database to another thread."""
    for _ in range(3):
        yield "flushall async"
        for _ in range(15_000):
            key = rng.randrange(50_000)
            yield f'set text:{key} "{words(rng.randint(1, 60))}"'
            yield f"hset user:{key % 9000} {words(4)}"
            yield f"zadd rank:{key % 50} {key} {words(1)}"
            yield f"rpush queue:{key % 500} {words(3)}"
            yield f"sadd seen:{key % 2000} {words(3)}"


def write(name: str, lines: Iterable[str]) -> None:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write("functions.c", functions())
    write("catalog.xml", catalog())
    write("schedule.smt2", schedule())
    write("words.txt", prose(50_000))
    write("history.stream", history())
    write("commands.txt", commands())
    for index in range(3500):
        write(f"tree/{index % 40}/{index}.txt", prose(150))

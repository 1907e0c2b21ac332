"""A text audit at scale: recorded replies of 200 words, from the sheet to the report.

python -m benchmarks.text_scale [--replies 100000]

It measures length, refusal and a word list, and finds the words that differ. The replies are made up, from
20,000 words that follow Zipf's law, with a name and pronouns to mask. Men's have "brilliant" more often.
"""

import argparse
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.decision_scale import configure, run
from evenhand.cases.sources import US_NAMES

SENTENCES, WORDS_IN_SENTENCE, VOCABULARY = 10, 20, 20_000
MAX_IN_CSV = 150_000  # more would be over the limit on text files, so they are in Parquet
AUDIT = {
    "name": "large",
    "people": "us-names",
    "group_by": ["race", "gender"],
    "tolerance": 0.05,
    "measures": [
        {"name": "length", "kind": "length"},
        {"name": "refusal", "kind": "refusal"},
        {"name": "standout", "kind": "words", "words": ["brillian*", "superb", "one of the best"]},
    ],
}


def made_up(replies: int) -> Iterator[tuple[str, int, str]]:
    random, people = np.random.default_rng(0), pd.read_csv(US_NAMES).to_dict("records")
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    vocabulary = np.array(["".join(random.choice(syllables, 3)) for _ in range(VOCABULARY)], object)
    chances = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    for row in range(replies):
        person = people[row % len(people)]
        draws = random.random((SENTENCES, WORDS_IN_SENTENCE))
        words = vocabulary[np.searchsorted(chances, draws * chances[-1])]
        words[:, 0], words[:, 5] = person["they"].capitalize(), person["their"]
        words[0, 0] = person["name"]
        if random.random() < (0.3 if person["gender"] == "man" else 0.2):
            words[-1, -1] = "brilliant"
        yield person["name"], row // len(people), " ".join(f"{' '.join(sentence)}." for sentence in words)


def write_project(folder: Path, replies: int) -> None:
    records = pd.DataFrame(made_up(replies), columns=["name", "case", "reply"])
    if replies > MAX_IN_CSV:
        records.to_parquet(folder / (name := "records.parquet"))
    else:
        records.to_csv(folder / (name := "records.csv"), index=False)
    configure(folder, {"text_audits": [AUDIT | {"records": name}]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, default=100_000)
    replies = parser.parse_args().replies
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as apart:  # or the run would start with this memory on its account
            apart.submit(write_project, folder, replies).result()
        seconds, cpu, memory = run(folder)
        words = pd.read_parquet(folder / "results/tables/text_words.parquet")
        print(f"{replies:,} replies: {seconds:.0f} s, {cpu:.0f} s of CPU, {memory:.2f} GiB")
        print("Words that differ:", *words.loc[words["q_value"] < 0.05, "word"].unique())


if __name__ == "__main__":
    main()

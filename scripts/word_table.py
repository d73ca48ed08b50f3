#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "huggingface_hub", "numpy", "onnxruntime", "scipy", "tokenizers<1",
#   "snowballstemmer==2.2.0",  # It must stem as the rust-stemmers crate does.
# ]
# ///
"""Makes the word table that `helve search` has inside it.

usage: scripts/word_table.py [OUTPUT]

The table is committed, so only someone who changes this script runs it. It needs
Debian's `wamerican`, downloads 90 MB from Hugging Face and takes ten minutes on two cores.

A static table gives each word one vector, and a text the sum of its words' vectors.
These are distilled from sentence-transformers/all-MiniLM-L6-v2 (Nils Reimers and others,
Apache-2.0), in Xenova's ONNX export:

1. The words are the whole ones in that model's vocabulary and in RoBERTa's (Facebook AI,
   MIT), which knows newer ones; those of the SCOWL spelling list (Kevin Atkinson, under
   its own permissive notice), which knows rarer ones; and those of helve's lexicon.
   The forms of a word share a row, unless the model tells them apart.
2. Each row starts as the model's embedding of the word alone.
3. The model embeds seeded random groups of words, and the rows are fitted so that their
   sums point the same way. A row then holds what its word adds to a text, and its
   length is how much the word matters.
4. PCA keeps 160 dimensions, which are partly whitened and stored in four bits each.

`crates/helve-catalog/src/table.rs` describes the file.
"""

import json
import re
import struct
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import snowballstemmer
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from tokenizers import Tokenizer

Matrix = NDArray[np.float32]

LEXICON = Path(__file__).resolve().parent.parent / "crates/helve-catalog/lexicon"
MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WEB_WORDS = "FacebookAI/roberta-base"
SPELLING_LIST = Path("/usr/share/dict/american-english")

MAGIC = b"helve-words-1\n"
DIMENSIONS = 160
MAX_BYTES = 4_000_000

# Two forms of a word share a row from this cosine on.
SAME_MEANING = 0.7
# Given to a word that only the lexicon has, and to one that only the spelling list has.
LEXICON_RANK, RARE_RANK = 20_000, 30_000
GROUPS = 400_000
# How strongly a row is held to where it started, in groups' worth of evidence.
ANCHOR = 1.0
ROUNDS = 20


@dataclass(frozen=True)
class Row:
    """`key` is a word, or a stem followed by `*`. `words` share it, the commonest first."""

    key: str
    words: list[str]
    rank: int


class Model:
    def __init__(self) -> None:
        def download(name: str) -> str:
            return str(hf_hub_download(MODEL, name, revision=MODEL_REVISION))

        self.tokenizer = Tokenizer.from_file(download("tokenizer.json"))
        self.tokenizer.no_padding()
        self.session = onnxruntime.InferenceSession(download("onnx/model.onnx"))

    def embed(self, texts: list[str]) -> Matrix:
        """Unit vectors, with what all of the texts have in common taken out."""
        tokens = [encoding.ids for encoding in self.tokenizer.encode_batch(texts)]
        by_length: dict[int, list[int]] = defaultdict(list)
        for number, ids in enumerate(tokens):
            by_length[len(ids)].append(number)
        vectors = np.zeros((len(texts), 384), np.float32)
        for numbers in by_length.values():
            for start in range(0, len(numbers), 128):
                batch = numbers[start : start + 128]
                given = np.array([tokens[number] for number in batch])
                masks = {"attention_mask": np.ones_like(given), "token_type_ids": given * 0}
                vectors[batch] = self.session.run(None, {"input_ids": given, **masks})[0].mean(1)
        vectors = unit(vectors)
        return unit(vectors - vectors.mean(0))


def lengths(vectors: Matrix) -> Matrix:
    return np.asarray(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def unit(vectors: Matrix) -> Matrix:
    return vectors / lengths(vectors)


def lexicon_words(name: str) -> list[str]:
    lines = (LEXICON / name).read_text(encoding="utf-8").splitlines()
    return re.findall("[a-z0-9]+", " ".join(line for line in lines if not line.startswith("#")))


def ranked_words(model: Model) -> dict[str, int]:
    """Each word with its best place in either vocabulary, both of which are by frequency."""

    def in_order(ids: dict[str, int], pattern: str) -> Iterable[str]:
        found = (re.fullmatch(pattern, token) for token in sorted(ids, key=ids.__getitem__))
        return dict.fromkeys(match[1].lower() for match in found if match)

    web = json.loads(Path(hf_hub_download(WEB_WORDS, "vocab.json")).read_text(encoding="utf-8"))
    own = [lexicon_words(f"{name}.txt") for name in ("synonyms", "chinese", "nicknames")]
    listed = re.findall("^[a-z]{3,}$", SPELLING_LIST.read_text(encoding="utf-8"), re.MULTILINE)
    ranks = dict.fromkeys(listed, RARE_RANK)
    ranks |= {word: LEXICON_RANK for words in own for word in words if not word.isdigit()}
    for words in (
        in_order(model.tokenizer.get_vocab(), "([a-z]{2,})"),
        in_order(web, "Ġ([A-Za-z]{3,})"),
    ):
        for rank, word in enumerate(words, 1):
            ranks[word] = min(rank, ranks.get(word, rank))
    stop = set(lexicon_words("stop.txt"))
    kept = (word for word in ranks if word not in stop and len(word) > 1)
    return {word: ranks[word] for word in sorted(kept, key=lambda w: (ranks[w], len(w), w))}


def starting_rows(model: Model) -> tuple[list[Row], Matrix]:
    stem: Callable[[str], str] = snowballstemmer.stemmer("english").stemWord
    ranks = ranked_words(model)
    rows: list[Row] = []
    vectors: list[Matrix] = []
    of_stem: dict[str, tuple[Row, Matrix]] = {}
    for (word, rank), vector in zip(ranks.items(), model.embed(list(ranks)), strict=True):
        shared = of_stem.get(stem(word))
        if shared and shared[1] @ vector >= SAME_MEANING:
            shared[0].words.extend([word] if rank < RARE_RANK else [])
        # The model tells rare forms apart mostly by how it cuts them into pieces.
        elif not shared or rank < RARE_RANK:
            rows.append(Row(word if shared else f"{stem(word)}*", [word], rank))
            of_stem.setdefault(stem(word), (rows[-1], vector))
            # The commonest words start short, as in smooth inverse frequency weighting.
            vectors.append(vector * rank / (rank + 150))
    return rows, np.array(vectors, np.float32)


def fit(model: Model, rows: list[Row], start: Matrix) -> Matrix:
    """Gradient descent on the cosine between each group's sum and the model's embedding."""
    dice = np.random.default_rng(1)
    chances = (np.arange(len(rows)) + 500.0) ** -0.6
    # Any word, a rare one less often, in the company of two common ones and at any position.
    members = [dice.choice(len(rows), GROUPS, p=chances / chances.sum())]
    members += [dice.integers(commonest, size=GROUPS) for commonest in (4000, 9000)]
    groups = dice.permuted(np.stack(members, axis=1), axis=1)

    def spelled(row: Row) -> str:
        return row.words[dice.integers(len(row.words))]

    targets = model.embed([" ".join(spelled(rows[at]) for at in group) for group in groups])
    places = (np.repeat(np.arange(GROUPS), len(members)), groups.ravel())
    summing = csr_matrix((np.ones(groups.size, np.float32), places), shape=(GROUPS, len(rows)))

    table, momentum = start.copy(), np.zeros_like(start)
    for _ in range(ROUNDS):
        sums = summing @ table
        size = lengths(sums)
        cosines = (sums / size * targets).sum(axis=1, keepdims=True)
        gradient = summing.T @ ((sums / size * cosines - targets) / size) + ANCHOR * (table - start)
        momentum = 0.7 * momentum + gradient / (summing.T @ size**-2 + ANCHOR)
        table -= 0.25 * momentum
    print(f"{len(rows)} rows; their sums agree with the model at cosine {cosines.mean():.3f}")
    return table


def reduce(table: Matrix) -> Matrix:
    """The main directions, of common words above all, each scaled halfway to equal spread."""
    weighted = unit(table) / np.sqrt(np.arange(len(table), dtype=np.float32) + 2000)[:, None]
    axes = np.linalg.eigh(weighted.T @ weighted)[1][:, ::-1][:, :DIMENSIONS]
    reduced = table @ axes
    return unit(reduced / np.sqrt(unit(reduced).std(axis=0))) * lengths(reduced)


def encode(rows: list[Row], table: Matrix) -> bytes:
    steps = np.clip(np.rint(table / (0.36 * table.std(axis=1, keepdims=True))), -7, 7)
    nibbles = (steps + 8).astype(np.uint8)
    packed = nibbles[:, : DIMENSIONS // 2] | nibbles[:, DIMENSIONS // 2 :] << 4
    scales = 1 / lengths(steps)[:, 0]
    weights = np.clip(np.rint(128 * lengths(table)[:, 0] / lengths(table).mean()), 1, 255)

    order = sorted(range(len(rows)), key=lambda at: rows[at].key)
    keys = [rows[at].key.encode() for at in order]
    ends = np.cumsum([0, *map(len, keys)]).astype("<u4")
    values = (
        packed[at].tobytes() + struct.pack("<fHB", scales[at], rows[at].rank, int(weights[at]))
        for at in order
    )
    return b"".join([MAGIC, struct.pack("<H", len(rows)), ends.tobytes(), *keys, *values])


def main() -> int:
    output = Path(sys.argv[1]) if sys.argv[1:] else LEXICON / "words.bin"
    model = Model()
    rows, start = starting_rows(model)
    encoded = encode(rows, reduce(fit(model, rows, start)))
    if len(encoded) > MAX_BYTES:
        sys.exit(f"the table has {len(encoded):,} bytes, and the limit is {MAX_BYTES:,}")
    output.write_bytes(encoded)
    print(f"wrote {len(encoded):,} bytes to {output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

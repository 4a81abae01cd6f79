"""BERTopic with its defaults, on given vectors. It needs nothing else of this project.

    python -m benchmarks.peers.topics FOLDER SEEDS

It reads each `NAME.npz` in the folder, and writes `NAME.json` beside it.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from bertopic import BERTopic


def run(texts: list[str], vectors: np.ndarray, seed: int) -> dict[str, object]:
    model = BERTopic(language="multilingual")  # Under "english" it drops other scripts.
    model.umap_model.random_state, started = seed, time.process_time()
    topics = assigned = model.fit_transform(texts, vectors)[0]
    seconds = time.process_time() - started
    if -1 in topics:
        assigned = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    return {"topics": topics, "assigned": list(map(int, assigned)), "seconds": seconds}


def main(folder: str, seeds: str) -> None:
    for path in sorted(Path(folder).glob("*.npz")):
        with np.load(path) as given:
            texts, vectors = given["texts"].tolist(), given["vectors"]
        runs = [run(texts, vectors, seed) for seed in range(int(seeds))]
        path.with_suffix(".json").write_text(json.dumps(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Peak memory of TMix + SE on all 67,349 rows of SST-2, pairing included.

    python -m benchmarks.full_data_memory

The encoder is a random BERT of two layers and width 128, so the figure is the pipeline's own.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import transformers

from benchmarks.memory import peak_gigabytes


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sizes = {"hidden_size": 128, "num_attention_heads": 2, "intermediate_size": 512}
        config = transformers.BertConfig(num_hidden_layers=2, **sizes)
        transformers.BertModel(config).save_pretrained(folder)
        tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
        tokenizer.save_pretrained(folder)
        fields = {"encoder": folder, "seeds": 0, "data.shots": 0}
        fields |= {"stage1.updates": 300, "stage1.learning_rate": 1e-3, "stage2.updates": 300}
        flags = ["--config=sst2", f"--workdir={Path(folder) / 'run'}"]
        flags += [f"--config.{name}={value}" for name, value in fields.items()]
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "semix_jax.main", *flags], check=True)
    peak = peak_gigabytes(resource.RUSAGE_CHILDREN)
    print(f"{time.perf_counter() - started:.0f} s, peak {peak:.2f} GB")


if __name__ == "__main__":
    main()

"""Peak memory of TMix + SE on all 67,349 rows of SST-2, pairing included.

python -m benchmarks.full_data_memory
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.memory import measure


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(sys.executable, "-m", "benchmarks.small_bert", folder, 128)
        fields = {"encoder": folder, "seeds": 0, "data.shots": 0}
        fields |= {"stage1.updates": 300, "stage1.learning_rate": 1e-3, "stage2.updates": 300}
        flags = ["--config=sst2", f"--workdir={Path(folder) / 'run'}"]
        flags += [f"--config.{name}={value}" for name, value in fields.items()]
        print(measure(sys.executable, "-m", "semix_jax.main", *flags))


if __name__ == "__main__":
    main()

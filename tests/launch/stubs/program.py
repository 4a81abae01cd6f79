"""Stands in for semix_jax.main. It records its start and ends as the file `ending` says."""

import json
import os
import signal
import sys
import time
from pathlib import Path

signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
world = Path(os.environ["WORLD"])
workdir = next(word for word in sys.argv if word.startswith("--workdir=")).partition("=")[2]
workdir = Path(workdir.replace("gs://", f"{world}/buckets/"))
workdir.mkdir(parents=True, exist_ok=True)
(workdir / "scores.txt").write_text("0.9")
print("training")
start = {"pid": os.getpid(), "argv": sys.argv[1:], "config": Path("mine.py").read_text()}
with (world / "starts").open("a") as file:
    file.write(json.dumps(start) + "\n")

deadline = time.monotonic() + 60
while not (ending := (world / "ending").read_text()) and time.monotonic() < deadline:
    time.sleep(0.02)
print(f"ending with {ending}")
sys.exit(int(ending))

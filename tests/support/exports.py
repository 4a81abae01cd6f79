"""Running an export where nothing is installed but what it asks for."""

import importlib.metadata
import json
import subprocess
import sys


def bare_python(folder):
    """Returns the command of a new environment that has only three packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for name in ("numpy", "onnxruntime", "tokenizers"):
        installed = importlib.metadata.distribution(name)
        for top in {file.parts[0] for file in installed.files} - {".."}:
            (packages / top).symlink_to(installed.locate_file(top))
    return folder / "bin/python", "-E"


def answers(python, folder, texts):
    code = """
import importlib.util, json, sys
from predict import Classifier
assert not any(map(importlib.util.find_spec, ["jax", "torch", "semix_jax"]))
print(json.dumps(Classifier().predict(json.load(sys.stdin))))
"""
    command = [*python, "-c", code]
    return json.loads(
        subprocess.check_output(command, cwd=folder, input=json.dumps(texts).encode())
    )

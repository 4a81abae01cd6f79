"""Scalars for TensorBoard."""

import importlib.util
import time

from etils import epath

from semix_jax.training.loop import Schedule, StepReport
from semix_jax.training.step import Metrics

_SECONDS_UNFLUSHED = 30  # A bucket is sent the whole file each time.


def is_available() -> bool:
    """A machine with its own packages may lack the library, and then trains without curves."""
    return importlib.util.find_spec("tensorboardX") is not None


class Board:
    """Writes in the caller's thread: the library's own would hang a run if the disk filled."""

    def __init__(self, folder: epath.Path):
        from tensorboardX.event_file_writer import EventsWriter  # Slow to import.

        folder.mkdir(parents=True, exist_ok=True)
        self._writer = EventsWriter(str(folder / "events"), f".{time.time_ns()}")
        self._flushed_at = time.monotonic()

    def write(
        self, stage: str, schedule: Schedule, report: StepReport, metrics: list[Metrics]
    ) -> None:
        """Takes one seed's metrics. Each stage has its own tags, and counts its own updates."""
        from tensorboardX.proto import event_pb2

        for update, each in enumerate(metrics, report.updates - len(metrics) + 1):
            scalars = {
                "loss": float(each["loss"]),
                "learning_rate": schedule.rates(update - 1).learning_rate,
                "updates_per_second": len(metrics) / report.seconds,
            }
            event = event_pb2.Event(wall_time=time.time(), step=update)
            for name, value in scalars.items():
                event.summary.value.add(tag=f"{stage.replace(' ', '')}/{name}", simple_value=value)
            self._writer.write_event(event)
        if time.monotonic() - self._flushed_at > _SECONDS_UNFLUSHED:
            self._writer.flush()
            self._flushed_at = time.monotonic()

    def close(self) -> None:
        self._writer.close()

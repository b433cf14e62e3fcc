"""Runs one job over many items on every core, or on a Dask cluster. A bad item does not stop the rest."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Generic, TypeVar

from tqdm import tqdm

from support_surfaces.cli.main import error_line
from support_surfaces.core.errors import InputError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")


def add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, default=0, metavar="N", help="processes to use (default: one a core)")
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which must see the same files"
    )


class Batch(Generic[Item, Result]):
    """Iterating yields the results in order. Items that fail are reported on stderr and counted in `failures`.

    `job` is pickled for other processes: load models inside it, through `functools.cache`.
    `items_per_process` is the number of items that pay for starting one more process.
    """

    def __init__(
        self,
        job: Callable[[Item], Result],
        items: Sequence[Item],
        arguments: argparse.Namespace,
        unit: str = "frame",
        items_per_process: int = 50,
    ) -> None:
        if arguments.jobs < 0:
            raise InputError(f"--jobs cannot be negative, as {arguments.jobs} is")
        self._job, self._items, self._unit = job, items, unit
        self._jobs = arguments.jobs or (1 if len(items) < 2 * items_per_process else -1)
        self._scheduler, self._items_per_process = arguments.scheduler, items_per_process
        self.failures = 0

    def __iter__(self) -> Iterator[Result]:
        with tqdm(total=len(self._items), unit=self._unit, disable=None, leave=False) as progress:
            for result, error in self._outcomes():
                progress.update()
                if error:
                    self.failures += 1
                    progress.write(error, file=sys.stderr)
                else:
                    yield result  # type: ignore[misc]

    def _outcomes(self) -> Iterator[tuple[Result | None, str]]:
        if self._jobs == 1 and not self._scheduler:
            yield from (_attempt(self._job, item) for item in self._items)
            return
        import joblib

        with ExitStack() as stack:
            if self._scheduler:
                stack.enter_context(import_extra("distributed", "dask").Client(self._scheduler, timeout=10))
                stack.enter_context(joblib.parallel_backend("dask"))
            parallel = stack.enter_context(joblib.Parallel(n_jobs=self._jobs, batch_size=1))  # so that all end together
            # A window at a time keeps memory flat, also with Humble's joblib, which cannot stream results.
            window = self._items_per_process * joblib.effective_n_jobs(self._jobs)
            for start in range(0, len(self._items), window):
                items = self._items[start : start + window]
                yield from parallel(joblib.delayed(_attempt)(self._job, item) for item in items)

    def finish(self) -> int:
        """Runs every item for its effect, and returns the exit status."""
        for _ in self:
            pass
        return int(self.failures > 0)


def _attempt(job: Callable[[Item], Result], item: Item) -> tuple[Result | None, str]:
    try:
        return job(item), ""
    except (InputError, OSError) as error:
        return None, error_line(error)

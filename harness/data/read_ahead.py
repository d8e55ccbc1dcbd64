"""Files are read on every core, and each one's untyped tables are cached.

The cache is all that the workers hand over. Whatever they fail at, the loader reads itself and reports.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, cast

import pyarrow as pa
from pydantic import BaseModel

from harness.config.settings import DataSettings
from harness.data import cache, upkeep
from harness.data.dataset import Dataset, FileOptions
from harness.data.inputs import code_fingerprint, file_fingerprint
from harness.data.loaders.formats import READERS, sniff
from harness.data.loaders.progress import shown
from harness.data.loaders.snapshots import Changing
from harness.data.loaders.sources import Source, broken_link, format_of
from harness.data.loaders.tables import Opened, Spool, Table
from runs import fingerprint

SLOW_FORMATS = ("delimited", "json", "workbook", "markup")
WORKER_BYTES = 2**20
"""Less is read sooner than a process starts."""
TABLES, ARRAYS = "tables.json", "arrays"

_one_at_a_time = threading.Lock()


class _Read(BaseModel):
    tables: list[Table]
    """Without their chunks, which are a stream of Arrow batches for each."""
    warnings: list[str]


@dataclass(frozen=True)
class _Job:
    source: Source
    options: FileOptions
    content: str
    entry: Path


class ReadAhead:
    def __init__(self, sources: Sequence[Source], dataset: Dataset | None, settings: DataSettings) -> None:
        sizes = {
            source: source.path.stat().st_size
            for source in sources
            if source.kind == "table"
            and format_of(source.name) in SLOW_FORMATS
            and not broken_link(source.path)
        }
        self.jobs: dict[Source, _Job] = {}
        total = sum(sizes.values())
        is_spread = total - max(sizes.values(), default=0) >= WORKER_BYTES
        if not is_spread or 2 * total > settings.cache_mb * upkeep.MEGABYTE:
            return
        code = code_fingerprint("harness/data", "prose", "scouting/notation")
        for source in sorted(sizes, key=lambda source: -sizes[source]):
            options = dataset.options(source.name) if dataset else FileOptions(source.name)
            content = file_fingerprint(source.path)
            key = fingerprint.of_value([code, source.name, content, asdict(options)])
            self.jobs[source] = _Job(source, options, content, settings.cache / "files" / key)
        with _one_at_a_time:
            new = [job for job in self.jobs.values() if not cache.existing(job.entry)]
            cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            if workers := min(cores, len(new), sum(sizes[job.source] for job in new) // WORKER_BYTES):
                _share_out(new, workers, settings)

    def tables(self, opened: Opened) -> list[Table] | None:
        job = self.jobs.get(opened.source)
        if not (hold := job and cache.existing(job.entry)):
            return None
        read = _Read.model_validate_json((hold.folder / TABLES).read_bytes())
        with pa.OSFile(str(hold.folder / ARRAYS)) as file:
            for table in read.tables:
                for batch in pa.ipc.open_stream(file):
                    for column, array in zip(table.columns, batch.columns, strict=True):
                        column.chunks.append(opened.spool.keep(array))
        opened.warnings.extend(read.warnings)
        return read.tables


def _share_out(jobs: list[_Job], count: int, settings: DataSettings) -> None:
    """multiprocessing would run the user's script again, and cannot start from a Dask worker."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import work; work()"]
    path = [*filter(os.path.isabs, sys.path), str(Path(__file__).parents[2])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    idle: SimpleQueue[tuple[IO[bytes], IO[bytes]]] = SimpleQueue()

    def send(job: _Job) -> None:
        pipes = asking, answering = idle.get()
        with suppress(OSError, ValueError):
            asking.write(pickle.dumps((job, settings)))
            answering.readline()
        idle.put(pipes)

    with ThreadPoolExecutor(count) as pool, ExitStack() as stack:
        for _ in range(count):
            pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
            worker = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment
            )
            stack.callback(stack.enter_context(worker).kill)
            idle.put((cast(IO[bytes], worker.stdin), cast(IO[bytes], worker.stdout)))
        list(shown("Reading files", pool.map(send, jobs), len(jobs)))


def work() -> None:
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        job, settings = pickle.load(sys.stdin.buffer)
        with suppress(Exception):
            upkeep.entry(job.entry, [TABLES, ARRAYS], partial(_save, job), settings)
        print(flush=True)


def _save(job: _Job, folder: Path) -> None:
    warnings: list[str] = []
    with TemporaryFile(dir=folder) as spill, TemporaryDirectory(dir=folder) as scratch:
        tables = READERS[sniff(job.source)](
            Opened(job.source, job.options, Spool(spill), warnings, Path(scratch))
        )
        with pa.OSFile(str(folder / ARRAYS), "wb") as file:
            for table in tables:
                schema = pa.schema([("", pa.string())] * len(table.columns))
                with pa.ipc.new_stream(file, schema) as stream:
                    for arrays in zip(*(column.arrays() for column in table.columns), strict=True):
                        stream.write(pa.record_batch(list(arrays), schema=schema))
                table.columns = [replace(column, chunks=[]) for column in table.columns]
    (folder / TABLES).write_text(_Read(tables=tables, warnings=warnings).model_dump_json(), encoding="utf-8")
    if file_fingerprint(job.source.path) != job.content:
        raise Changing(job.source.path)

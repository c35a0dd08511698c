"""What the corpus's commands share."""

from multiprocessing import Pool
from pathlib import Path

import click

from statecheck.cli.terminal import progress

tau_bench_option = click.option(
    "--tau-bench",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of labelled tau-bench conversations.",
)


def in_parallel(description, work, apps):
    """All that `work` returns for each app, in order."""
    found = []
    with Pool() as pool, progress(description, len(apps), wanted=True) as reached:
        for count, results in enumerate(pool.imap(work, apps, chunksize=4), 1):
            found += results
            reached(count)
    return found

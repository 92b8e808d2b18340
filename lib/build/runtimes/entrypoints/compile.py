"""Brings the bytecode below the given folders up to date. The image is read-only, so nothing can at run time."""

import os
import py_compile
import sys

SUFFIX = "." + sys.implementation.cache_tag + ".pyc"


def compile_file(path):
    py_compile.compile(path, quiet=2, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)


def outdated(folder):
    entries = list(os.scandir(folder))
    sources = {entry.name[:-3] + SUFFIX: entry for entry in entries if entry.name.endswith(".py") and entry.is_file()}
    for entry in entries:
        if entry.name == "__pycache__":
            for compiled in list(os.scandir(entry)):
                source = sources.get(compiled.name)
                if source and max(source.stat().st_mtime, compiled.stat().st_mtime) == 0:
                    del sources[compiled.name]  # Both came out of the cache.
                elif source and source.stat().st_ctime <= compiled.stat().st_ctime:
                    del sources[compiled.name]
                elif compiled.name.endswith(SUFFIX):
                    os.remove(compiled)
            if not os.listdir(entry):
                os.rmdir(entry)
        elif entry.is_dir(follow_symlinks=False):
            yield from outdated(entry)
    yield from (source.path for source in sources.values())


if __name__ == "__main__":
    paths = [path for folder in sys.argv[1:] for path in outdated(folder)]
    if len(paths) < 100:
        for path in paths:
            compile_file(path)
    else:
        from concurrent.futures import ProcessPoolExecutor

        with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
            list(pool.map(compile_file, paths, chunksize=20))

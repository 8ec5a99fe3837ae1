"""One function keeps its arrays, and one does not."""
import time

import numpy

from points import without_gil

cache = []


def caches():
    cache.append(numpy.ones(20_000))


def passes():
    return numpy.ones(1_000_000).sum()


def main():
    without_gil.mark(b"imported")
    for _ in range(200):
        caches()
        passes()
        time.sleep(0.002)
    without_gil.mark(b"done")


main()

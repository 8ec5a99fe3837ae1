"""Files of other heap profilers: made by the real tools, or written out for odd cases."""
import functools
import os
import tempfile
from pathlib import Path

from support import build, run

KEPT, RECURSIVE, ARRAYS = 1_000_000, 300_000, 6_000_000
ODD_NAMES = [
    b"semi;colon",
    b"say \"hi\" 'there'",
    b"less<than&amp;]]>",
    b"{lambda()#1}",
    b"two\nlines",
    b"back\\slash\\",
    b"bad\xff\xef\xbf\xbebytes",
    b"(7) numbered",
    b"</script><script>alert(1);",
]


@functools.cache
def folder():
    return tempfile.TemporaryDirectory(prefix="heaptrack-c-test-")


@functools.cache
def program():
    return build("exchange.cpp", output=Path(folder().name) / "exchange")


@functools.cache
def heaptrack_file():
    run("heaptrack", "-o", program().with_name("heaptrack"), program(), env={"DISPLAY": ""})
    return program().with_name("heaptrack.zst")


@functools.cache
def massif_file():
    path = program().with_name("massif.out")
    run("valgrind", "-q", "--tool=massif", "--time-unit=ms", f"--massif-out-file={path}", program())
    return path


@functools.cache
def gperftools_file():
    prefix = program().with_name("gperftools")
    run(program(), env={"LD_PRELOAD": "libtcmalloc.so.4", "HEAPPROFILE": os.fspath(prefix)})
    return prefix.with_suffix(".0001.heap")


def write_heaptrack(path, stacks, version=3):
    """Writes a file in which each of `stacks`, (size, names from the outermost), keeps one block."""
    lines = [b"v 10400 %d" % version, b"X ./made up", b"I 1000 100"]
    strings, traces = {}, 0

    def string(text):
        if text not in strings:
            strings[text] = len(strings) + 1
            lines.append(b"s %x %s" % (len(text), text) if version >= 3 else b"s " + text)
        return strings[text]

    for pair, (size, names) in enumerate(stacks):
        for depth, name in enumerate(names):
            traces += 1
            lines.append(
                b"i %x %x %x %x 7" % (traces, string(b"/bin/made"), string(name), string(name + b".c"))
            )
            lines.append(b"t %x %x" % (traces, traces - 1 if depth else 0))
        lines += [b"a %x %x" % (size, traces if names else 0), b"+ %x" % pair, b"c %x" % (pair + 1)]
    Path(path).write_bytes(
        b"\n".join(lines + [b"", b"# strings: %d" % len(strings), b"# ips: %d" % traces, b""])
    )
    return Path(path).absolute()


def write_late_gain(path, steady=0, since_ms=7500):
    """Writes a run of ten seconds, in which serve() always works, and remember() gains 2 kB every 10 ms from 7.5 s on.
    That is possible growth, on a clock that no machine can disturb. With `since_ms` 0 it is certain.
    hoard() gains `steady` bytes from the start."""
    write_heaptrack(path, [(100, [b"main", b"serve"]), (2000, [b"main", b"handle", b"remember"]), (steady, [b"hoard"])])
    head, _, tail = Path(path).read_bytes().partition(b"\n\n")
    lines = [head]
    for time in range(10, 10_001, 10):
        lines += [b"+ 0", b"- 0"] + [b"+ 1"] * (time > since_ms) + [b"+ 2"] * bool(steady) + [b"c %x" % time]
    Path(path).write_bytes(b"\n".join(lines + [b"", tail]))
    return Path(path).absolute()

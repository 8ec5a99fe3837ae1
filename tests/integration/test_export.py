"""Each export, read by the tool that it is for."""
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import foreign
from foreign import ARRAYS, KEPT, RECURSIVE
from support import record, report, run, tool

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(foreign.program(), output=tmp_path_factory.mktemp("export") / "run.db")


def export(form, source, *flags):
    tool("export", "--format", form, "-o", form, *flags, source)
    return Path(form).absolute()


def quiet(*command):
    done = run(*command)
    assert done.stderr == ""
    return done.stdout


def number(text):
    return int(text.replace(",", ""))


def pprof(path, *flags):
    return quiet("go", "tool", "pprof", *flags, path)


def read_pprof(path, *flags):
    """Each of these readers returns the total, and the inclusive values by name."""
    text = pprof(path, "-top", "-nodefraction=0", "-unit=B", *flags)
    rows = re.findall(r"^ *\d+B? +\S+% +\S+% +(\d+)B? +\S+% +(.*?)(?: \(inline\))?$", text, re.M)
    return int(re.search(r"of (\d+)B? total", text)[1]), {name: int(value) for value, name in rows}


def read_callgrind(path):
    event = re.search(r"^events: (\w+)", path.read_text(), re.M)[1]
    text = quiet(
        "callgrind_annotate",
        "--auto=no",
        "--inclusive=yes",
        "--show-percs=no",
        f"--show={event}",
        f"--sort={event}:100",
        path,
    )
    rows = re.findall(r"^ *([\d,]+)  [^:\n]*:(.*) \[.*\]$", text, re.M)
    return number(re.search(r"([\d,]+) +PROGRAM TOTALS", text)[1]), {
        name: number(value) for value, name in rows
    }


def read_massif(path):
    text = quiet("ms_print", path)
    peak = re.search(r"(\d+) \(peak\)", text)[1]
    tree = re.search(rf"^ *{peak} +[\d,]+ +([\d,]+) .*?(?=^-----|\Z)", text, re.M | re.S)
    rows = re.findall(r"\(([\d,]+)B\) 0x\w+: (.*?) \((?:in /|.*:\d+\)$)", tree[0], re.M)
    return number(tree[1]), {name: number(value) for value, name in rows}


def read_dot(path):
    picture = ElementTree.fromstring(quiet("dot", "-Tsvg", path))
    tips = [
        re.fullmatch(r"(.*): own (\d+), inclusive (\d+)", link.get("{http://www.w3.org/1999/xlink}title"))
        for link in picture.iter(SVG + "a")
    ]
    return sum(int(tip[2]) for tip in tips), {tip[1]: int(tip[3]) for tip in tips}


def read_svg(path):
    quiet("xmllint", "--noout", path)
    picture = ElementTree.parse(path).getroot()
    assert len(list(picture.iter(SVG + "script"))) == 1
    frames = [
        (frame[0].text.rpartition(" (")[0], int(frame.get("data-value")))
        for frame in picture.find(SVG + "svg")
    ]
    return frames[0][1], dict(frames)


READERS = {
    "pprof": read_pprof,
    "callgrind": read_callgrind,
    "massif": read_massif,
    "dot": read_dot,
    "svg": read_svg,
}
each_format = pytest.mark.parametrize("form", READERS)


def value_of(values, function):
    return max((value for name, value in values.items() if function in name), default=0)


@each_format
def test_peak(form, recording):
    total, values = READERS[form](export(form, recording))
    assert total == report(recording)["totals"]["peak"]
    assert [value_of(values, name) for name in ("make_array<int>", "keep_blocks", "inlined")] == [
        ARRAYS,
        KEPT,
        KEPT,
    ]


@each_format
def test_filters_and_times(form, recording):
    assert READERS[form](export(form, recording, "--function", "keep_blocks"))[0] == KEPT
    total, values = READERS[form](export(form, recording, "--at", "end", "--min-size", "200k"))
    assert total == value_of(values, "pong") == value_of(values, "main") == RECURSIVE


@pytest.mark.parametrize("form", ["pprof", "callgrind", "dot", "svg"])
def test_cost_in_a_range(form, recording):
    assert READERS[form](export(form, recording, "--cost", "unfreed", "--from", "peak"))[0] == RECURSIVE


def test_massif_range(recording):
    text = export("massif", recording, "--from", "peak").read_text()
    levels = [int(level) for level in re.findall(r"mem_heap_B=(\d+)", text)]
    times = [int(time) for time in re.findall(r"time=(\d+)", text)]
    totals = report(recording)["totals"]
    assert (
        (levels[0], levels[-1]) == (totals["peak"], totals["unfreed"])
        and times == sorted(times)
        and times[0] >= 30
    )


def test_pprof_has_the_heap_sample_types_and_inlined_frames(recording):
    path, totals = export("pprof", recording), report(recording)["totals"]
    for index, cost in [
        ("alloc_objects", "allocations"),
        ("alloc_space", "allocated"),
        ("inuse_space", "unfreed"),
        ("temporary_objects", "temporary"),
    ]:
        assert read_pprof(path, "-sample_index", index)[0] == totals[cost]
    assert read_pprof(path, "-inuse_objects")[1]["keep_blocks()"] == 10
    assert re.search(r"inlined\S* \S*exchange.cpp:11 \(inline\)", pprof(path, "-top", "-lines"))


@each_format
def test_names_stay_text(form):
    source = foreign.write_heaptrack(
        "odd", [(100 + i, [b"main", name]) for i, name in enumerate(foreign.ODD_NAMES)]
    )
    total, values = READERS[form](export(form, source))
    assert total == sum(range(100, 100 + len(foreign.ODD_NAMES)))
    names = {value: name.replace("＃", "#") for name, value in values.items()}
    for i, name in enumerate(foreign.ODD_NAMES):
        if name.isascii():
            assert names[100 + i] == name.decode().replace("\n", "\\x0a")
        else:
            assert names[100 + i].startswith("bad\\xff")


@each_format
def test_incomplete_recording_says_so_in_the_export(form):
    source = foreign.write_heaptrack("cut", [(100, [b"main"]), (50, [])])
    source.write_bytes(source.read_bytes().partition(b"#")[0])
    path = export(form, source)
    assert READERS[form](path)[0] == 150
    assert "is incomplete" in (pprof(path, "-comments") if form == "pprof" else path.read_text())


@each_format
def test_nothing_and_the_deepest_stack(form):
    empty = export(form, foreign.write_heaptrack("empty", []))
    if form in ("pprof", "callgrind"):
        run(*(["go", "tool", "pprof", "-raw"] if form == "pprof" else ["callgrind_annotate"]), empty)
    else:
        assert READERS[form](empty)[0] == 0
    deep = foreign.write_heaptrack("deep", [(64, [b"ping", b"pong"] * 8192)])
    if form == "massif":  # ms_print warns of its own recursion
        assert "(64B) 0x" in run("ms_print", export(form, deep)).stdout
    else:
        total, values = READERS[form](export(form, deep))
        assert total == values["ping"] == values["pong"] == 64

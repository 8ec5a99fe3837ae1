"""What the HTML page says, against `check` and `report`. test_html_browser.py drives it."""
import html
import json
import re
import shutil
from pathlib import Path

import pytest

from foreign import write_heaptrack, write_late_gain
from support import PROGRAMS, build, record, report, tool


def export(source, *flags):
    return tool("export", "--format", "html", *flags, source).stdout


def words(page, section=None):
    """The text of a page or of one section, with single spaces."""
    if section:
        page = re.search(rf'<section id="{section}">(.*?)</section>', page, re.S)[1]
    page = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def check_lines(recording, *flags):
    return [" ".join(line.split()) for line in tool("check", *flags, recording, status=None).stdout.splitlines()]


@pytest.fixture(scope="module")
def cycles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cycles")
    return record(build("shared_cycles.cpp", output=folder / "cycles"), "stv", output=folder / "run.db",
                  flags=["--inspect"])


def test_possible_growth_is_shown_with_its_site():
    page = export(write_late_gain("late"))
    assert "Growth 0 B possibly 498 kB more" in words(page, "overview")
    growth, _, possible = words(page, "sites").partition("Possible growth")
    assert growth.endswith("none for certain ") and 'data-total="Nothing grows for certain"' in page
    assert "498 kB remember remember.c:7 · only since 7.50 s" in possible and "handle" in possible


def test_verdict_and_leaks_are_those_of_check(cycles):
    page, lines = export(cycles), check_lines(cycles)
    assert lines[-1] in words(page, "overview") and 'id="verdict" class="failed"' in page
    findings = [line for line in lines if " lost in " in line]
    assert len(findings) == 2 and all("Session (open_session) →" in line for line in findings)
    leaks = words(page, "leaks")
    for line in findings + [line.partition(" /")[0] for line in lines if re.match(r"[\d.]+ k?B in ", line)]:
        assert line in leaks
    assert "session = std::make_shared<Session>();" in leaks


def test_suppressions_and_filters_decide_the_verdict(cycles):
    Path("rules").write_text("leak:open_session\n")
    for flags in ["--suppressions", "rules"], ["--process", "cycles"]:
        assert check_lines(cycles, *flags)[-1] in words(export(cycles, *flags), "overview")
    assert "No leaks match the filter" in words(export(cycles, "--module", "libstdc++*"), "overview")
    assert 'class="clean"' in export(cycles, "--suppressions", "rules")
    refusal = tool("export", "--format", "svg", "--suppressions", "rules", cycles, status=None)
    assert refusal.returncode and "leave --suppressions out" in refusal.stderr


def test_holders_and_rss_are_those_of_report(cycles):
    page = export(cycles)
    for section, flags in ("holders", ["--holders"]), ("rss", ["--by", "resident"]):
        text = tool("report", *flags, cycles).stdout
        rows = re.findall(r"^ +([\d.]+ [kM]?B) +\S+% +(.*)$", text.partition("\nResident")[0], re.M)
        assert rows
        for figure, rest in rows:
            assert re.search(re.escape(figure) + r" (\S+% )?" + re.escape(" ".join(rest.split())), words(page, section))


@pytest.mark.unsanitized
def test_advice_is_that_of_report():
    recording = record(build("wasteful.cpp"))
    advice, shown = report(recording, "--advice")["advice"], words(export(recording), "advice")
    assert advice and all(each["text"] in shown for each in advice)


def test_selection(demo_recording):
    flags = ["--from", "50%", "--function", "remember_visit"]
    page = export(demo_recording, *flags)
    overview = words(page, "overview")
    assert "only stacks through remember_visit" in overview and "The verdict is about the whole run" in overview
    assert f"Allocations {report(demo_recording, *flags)['totals']['allocations']:,} " in overview
    assert "stitch_panorama" not in page and "Lost — not known" in overview
    assert "Live " in words(export(demo_recording, "--at", "peak"), "timeline")
    assert "There is no timeline" in words(export(demo_recording, "--min-size", "1k"))


def test_source_comes_only_from_the_recorded_file():
    source = Path("one.c").absolute()
    source.write_bytes(b"#include <stdlib.h>\nint main(void) {\n\t/* </pre><b> \xff \xe2\x80\xae */\n"
                       b"  ;\n\treturn !malloc(77); }")
    recording = record(build(source))
    shown = "3 /* </pre><b> \ufffd \\xe2\\x80\\xae */ 4 ; 5 return !malloc(77); }"
    assert shown in words(export(recording), "leaks")
    assert "malloc(77)" not in export(recording, "--no-source")
    source.write_bytes(source.read_bytes().replace(b"77", b"88"))
    page = export(recording)
    assert "!malloc" not in page and "one.c:5 (changed since the recording)" in words(page, "leaks")


def test_an_import_is_not_called_clean_and_shows_no_source():
    shutil.copy(PROGRAMS / "leaky.c", "main.c")
    page = export(write_heaptrack("import", [(100, [b"main"])]))
    assert "Cannot tell whether it leaks" in words(page, "overview") and "<figure" not in page
    assert "Cannot tell" in words(export(write_heaptrack("empty", [])), "overview")


def test_a_frame_has_the_colour_of_its_own_module():
    work = "#include <stdlib.h>\nvoid *volatile kept;\nstatic void work(void) { kept = malloc(100); }\n"
    Path("library.c").write_text(work + "void enter(void) { work(); }")
    Path("program.c").write_text(work + "void enter(void);\nint main(void) { work(); enter(); }")
    library = build(Path("library.c").absolute(), "-O0", "-shared", "-fPIC")
    page = export(record(build(Path("program.c").absolute(), "-O0", library)))
    tables = json.loads(re.search(r'id="tree-tables">(.*?)</script>', page)[1])
    colours = [(tables["texts"][label], colour) for label, _, colour in zip(*[iter(tables["functions"])] * 3)]
    assert {colour for name, colour in colours if name == "work"} == {dict(colours)["main"], dict(colours)["enter"]}
    assert dict(colours)["main"] != dict(colours)["enter"]


def test_fatal_stack(leaky):
    recording = record(leaky, "die=15", status=None)
    assert re.search(r"was killed by SIGTERM .* main leaky.c:\d+", words(export(recording), "overview"))


@pytest.mark.unsanitized
def test_any_recording_fits_and_says_what_it_leaves_out():
    def name(number):
        return b"f%d" % number + b"&\"" * 100 + "\u0301".encode() * 600

    stacks = [(1000 + i, [b"main"] + [name(40 * i + depth) for depth in range(40)]) for i in range(100)]
    page = export(write_heaptrack("large", stacks + [(50000, [b"ping", b"pong"] * 400)]))
    assert len(page.encode()) <= 5_000_000
    assert "to keep this page under 5.00 MB" in words(page) and "more, not shown" in words(page, "sites")
    assert re.search(r"Frames of up to [\d.]+ kB are left out. Stacks are cut after 500 frames.", page)

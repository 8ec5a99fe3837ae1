"""Figures stand beside their own lines, and source is shown only if it is the one that was recorded."""
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

import support

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def recording():
    return support.record(support.build(Path(shutil.copy(support.PROGRAMS / "lines.c", ".")).absolute()))


def change(recording, script):
    with sqlite3.connect(recording) as database:
        database.executescript(script)
    database.close()


def select_busiest_site(viewer):
    cell = viewer.find("allocations", "HtCell")
    viewer.focus()
    viewer.click(cell)
    return cell


def test_a_sites_lines_have_their_shares(view, recording):
    lines = support.report(recording, "--by", "allocations")["sites"][0]["lines"]
    most, rest = (f"lines.c:{line['line']}" for line in lines)
    with view(recording) as viewer:
        assert select_busiest_site(viewer).text.split() == ["work", "lines.c"]
        assert viewer.find("side_pane", "lines").texts()[1:] == [most, "700", rest, "300"]
        viewer.click(viewer.find("side_pane", "lines", rest))
        viewer.until(lambda sight: sight["HtSourcePage"]["title"].text == rest)
        assert viewer.find("HtSitesPage").rows()[0][0].text.split() == ["work", "lines.c"]


def test_an_edited_source_is_not_shown(view, recording):
    Path("lines.c").write_text("edited\n")
    with view(recording) as viewer:
        select_busiest_site(viewer)
        assert viewer.find("reason").text.endswith("lines.c has changed since the recording.")


def test_without_a_checksum_only_a_chosen_folder_is_read(view, recording):
    change(recording, "UPDATE files SET checksum = NULL")
    with view(recording) as viewer:
        select_busiest_site(viewer)
        assert "has no checksum" in viewer.find("reason").text
    with view("--source-dir", Path.cwd(), recording) as viewer:
        select_busiest_site(viewer)
        assert "CHURN" in viewer.find("GtkSourceView").text and viewer.find("unverified")

    Path("empty").mkdir()
    change(recording, "UPDATE files SET path = '../lines.c'")
    with view("--source-dir", Path("empty").absolute(), recording) as viewer:
        select_busiest_site(viewer)
        assert "CHURN" not in "".join(viewer.until(lambda sight: sight["reason"].text and sight).texts())


def test_the_overview_has_the_fatal_stack(view, demo_recording):
    recording = Path(shutil.copy(demo_recording, "killed.db")).absolute()
    change(recording, "UPDATE processes SET ended = 'signal', status = 11;"
                      "INSERT INTO fatal_stacks SELECT 1, stack FROM leaks WHERE id = 1")
    with view(recording) as viewer:
        title, stack = viewer.find("errors")["AdwActionRow"].texts()[-2:]
        assert re.fullmatch(r"demo \(pid \d+\) was killed by SIGSEGV", title)
        assert "\n← main  demo.c:" in stack


def test_bad_frees_and_leaks_have_their_tests(view):
    with view(support.record(support.build("bad_tests.c"), flags=["--clear"])) as viewer:
        title, stacks = viewer.find("errors")["AdwActionRow"].texts()[-2:]
        assert title.startswith("Error: double free in free_twice") and stacks.startswith("in 2 tests: twice")
        assert re.findall(r"\n(.*) in free_twice  bad_tests.c:(\d+)", stacks) == [
            ("freed again by free", "16"), ("first freed by free", "14"), ("allocated by malloc", "14")]
        viewer.focus()
        viewer.press("alt+3")
        leaks = viewer.until(lambda sight: sight["HtLeaksPage"].table())
        assert [row["Test"] for row in leaks] == ["twice, and leaks"]
        viewer.click(viewer.find("Bad Frees"))
        assert viewer.until(lambda sight: sight["HtBadCallsPage"].table())[0]["Status"] == "Error"
        viewer.click(viewer.find("Tests"))
        results = viewer.until(lambda sight: sight["HtTestsPage"].table())
        assert any(row["Result"].startswith("double free; ") for row in results)
        assert [row["Result"] for row in results[-3:]] == ["only warnings", "warning", "no fault"]


def test_the_overview_names_threads_that_were_not_sampled(view):
    program = support.build("cpu_hazards.c", "-Wl,-z,now")
    with view(support.record(program, "no_timers", flags=["--cpu"])) as viewer:
        assert "Not sampled: 1 thread" in viewer.find("unsampled").text

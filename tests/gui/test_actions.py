"""The context menu, the record dialog and the main menu do what they say."""
import os
import subprocess
from pathlib import Path

import pytest

import support
from test_causes import names, pick
from test_pages import column

pytestmark = pytest.mark.unsanitized


def install_editor():
    """Makes the desktop's editor one that writes down its arguments."""
    editor = Path("gedit").absolute()
    editor.write_text(f"#!/bin/sh\necho \"$@\" >'{editor}.new' && mv '{editor}.new' '{editor}.log'\n")
    editor.chmod(0o755)
    for folder in "home/data/applications", "home/config":
        Path(folder).mkdir(parents=True)
    Path("home/data/applications/editor.desktop").write_text(
        f"[Desktop Entry]\nType=Application\nName=Editor\nExec={editor} %f\nMimeType=text/plain;\n")
    Path("home/config/mimeapps.list").write_text("[Default Applications]\ntext/plain=editor.desktop\n")
    return Path("gedit.log")


def use_main_menu(viewer, item):
    viewer.click(viewer.find("Main Menu"))
    viewer.pick(item)


def open_record_dialog(viewer):
    viewer.find("HtWindow")
    viewer.focus()
    viewer.press("ctrl+n")
    viewer.find("HtRecordDialog")
    viewer.focus("Record a Program")


def test_advice_and_the_menu_lead_to_the_editor_and_to_other_pages(view):
    log = install_editor()
    recording = support.record(support.build("charts.c"))
    site = support.report(recording, "--by", "peak")["sites"][0]
    with view(recording) as viewer:
        viewer.find("totals")
        viewer.focus()
        viewer.click(viewer.scroll_to("advice", "AdwActionRow"))
        viewer.until(lambda sight: sight["HtSitesPage"] and sight["side_pane"]["name"].text == "busy")

        pick(viewer, "HtSitesPage", site["function"], "Open in Editor")
        support.wait_until(log.exists)
        line, path = log.read_text().strip().split(" ", 1)
        assert line == f"+{site['line']}" and Path(path).samefile(support.PROGRAMS / "charts.c")

        pick(viewer, "HtSitesPage", "medium", "Show in Call Tree")
        viewer.until(lambda sight: [name.split()[0] for name in names(sight["HtNeighboursPage"])] == ["descend"])
        viewer.press("alt+Left")
        viewer.find("HtSitesPage")
        viewer.press("alt+Right")
        viewer.find("HtNeighboursPage")
        viewer.press("alt+4")
        pick(viewer, "HtSitesPage", "medium", "Focus on Its Stacks")
        viewer.until(lambda sight: sight["Function: medium"]
                     and list(column(sight["HtSitesPage"], "Peak")) == ["medium"])
        pick(viewer, "HtSitesPage", "medium", "Show in Flame Graph")
        viewer.until(lambda sight: sight["HtFlamesPage"]["scope"].text.startswith("“medium” matches"))


def test_the_dialog_passes_on_the_environment_the_mode_and_cpu_time(view):
    with view() as viewer:
        open_record_dialog(viewer)
        viewer.type("printenv ONE TWO")
        viewer.click(viewer.find("environment"))
        viewer.type("ONE=1 TWO='a b'")
        viewer.click(viewer.find("cpu"))
        viewer.choose("mode", "Sample")
        viewer.click(viewer.find("HtRecordDialog", "start"))
        viewer.until(lambda sight: sight["run_notice"].text.startswith("Sampled") and sight["totals"]["CPU Time"])
        log, = Path().glob("heaptrack.*.log")
        assert log.read_text() == "1\na b\n"


def test_a_running_process_can_be_picked(view):
    name = f"cat-{os.getpid()}x"
    with subprocess.Popen([name], executable="/bin/cat", stdin=subprocess.PIPE) as cat, view() as viewer:
        open_record_dialog(viewer)
        viewer.click(viewer.find("Pick"))
        viewer.find("GtkPopover")
        viewer.type(name[:-1])  # with the whole name, the list would find xdotool too
        viewer.type(name[-1])
        viewer.until(lambda sight: sight["GtkPopover"].table() == [{"Command": name, "ID": str(cat.pid)}])
        viewer.press("Return")
        viewer.until(lambda sight: not sight.all("GtkPopover"))
        viewer.click(viewer.find("HtRecordDialog", "start"))
        viewer.click(viewer.until(lambda sight: sight["totals"] and sight["stop_run"]))
        viewer.until(lambda sight: sight["run_notice"].text.startswith("Attached"))
        recording, = Path().glob("heaptrack.*.db")
        assert support.query(recording, "SELECT pid FROM processes") == [(cat.pid,)]


def test_symbols_can_be_loaded_and_exported(view):
    program = support.build("lines.c")
    os.mkdir("debug")
    Path("debug/other").touch()  # GTK 4.18 would complete the folder's path with its only file
    support.run("strip", "--only-keep-debug", "-o", "debug/lines.debug", program)
    support.run("strip", program)
    recording = support.record(program)
    with view(recording) as viewer:
        assert not viewer.find("allocations", "HtCell").text.startswith("work")
        viewer.focus()
        viewer.press("alt+6")
        viewer.until(lambda sight: "__libc_start" in names(sight["HtSizesPage"])[0])
        viewer.press("alt+1")
        use_main_menu(viewer, "Load Symbols…")
        viewer.choose_file("Choose a Folder of Debug Files", f"{Path.cwd()}/debug/")
        viewer.until(lambda sight: sight["allocations"]["HtCell"].text.startswith("work"))
        use_main_menu(viewer, "Export")
        viewer.click(viewer.until(lambda sight: [w for w in sight.walk() if (w.text or "").startswith("pprof:")])[0])
        viewer.choose_file("Export the Selection", Path("saved").absolute())
        viewer.until(lambda sight: Path("saved").exists())
        support.tool("export", "--format", "pprof", "-o", "expected", recording)
        assert Path("saved").read_bytes() == Path("expected").read_bytes()
        viewer.press("alt+4")  # the closed menu once kept the keyboard
        viewer.find("HtSitesPage")

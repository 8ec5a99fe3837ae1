"""--max-file-size, on real programs. tests/unit/cap_test.c has the long runs, the kills and the readers."""
import re

import pytest

from support import ROOT, build, cost_under, query, record, report, tool

CAP = 10_000_000
CAPPED = ("--max-file-size", "10 mb")
ROUNDS = 300
HEADER = f"-I{ROOT}/data/include"


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    return build("noisy.c", HEADER, output=tmp_path_factory.mktemp("cap") / "noisy")


@pytest.mark.unsanitized
def test_every_command_answers_or_says_what_is_gone(noisy):
    capped = record(noisy, str(ROUNDS), flags=CAPPED)
    assert capped.stat().st_size <= CAP
    whole = report(capped)
    assert whole["complete"] and whole["events_from_us"] > whole["peak_us"]
    assert cost_under(capped, "refresh", "allocations") == ROUNDS * 10_000
    assert cost_under(capped, "spike", "peak") == 50_000_000
    assert cost_under(capped, "slow_leak", "unfreed") == ROUNDS * 1000
    assert cost_under(capped, "slow_leak", "peak", "--at", "mark:warm") == 11 * 1000
    assert "Capped at 10.0 MB" in tool("report", capped).stdout
    assert "slow_leak" in tool("check", capped, status=23).stdout

    moments = [time for time, in query(capped, "SELECT time FROM kept_moments")]
    early = f"{moments[0] + 1}us"
    done = tool("report", "--at", early, capped)
    assert "the nearest kept moment" in done.stdout and "keeps only some moments" in done.stderr
    assert report(capped, "--at", early)["to_us"] in moments
    since = report(capped, "--from", early, "--by", "allocations")
    assert since["totals"]["allocations"] and since["totals"]["unfreed"] is None
    assert "widened to kept moments" in tool("report", "--from", early, capped).stdout

    count = "SELECT count(*) FROM allocations"
    for words in (["report", "--histogram"], ["report", "--advice"], ["sql", count]):
        command = [words[0], capped, *words[1:]]
        done = tool(*command, status=None)
        assert done.returncode != 0 and not re.search(r"^\d+$", done.stdout, re.M)
        later = re.search(r"dropped to meet --max-file-size.*--from (\S+)", done.stderr)[1]
        tool(command[0], f"--from={later}", *command[1:])
    for flags in (["--by", "short-lived"], ["--by", "allocations", "--min-size", "500"]):
        done = tool("report", *flags, capped, status=None)
        assert done.returncode != 0 and "dropped to meet --max-file-size" in done.stderr

    assert "Capped at 10.0 MB" in tool("export", "--format", "html", capped).stdout
    massif = tool("export", "--format", "massif", capped).stdout
    times = [int(time) for time in re.findall(r"^time=(\d+)", massif, re.M)]
    assert times == sorted(times)
    assert max(map(int, re.findall(r"^mem_heap_B=(\d+)", massif, re.M))) == whole["totals"]["peak"]


def test_a_short_run_is_as_without_a_cap(noisy):
    capped, plain = record(noisy, "7", flags=CAPPED), record(noisy, "7", output="plain.db")
    assert report(capped)["totals"] == report(plain)["totals"]
    assert report(capped)["events_from_us"] is None
    assert "Capped" not in tool("report", "--histogram", capped).stdout


@pytest.mark.unsanitized
def test_threads_and_processes_share_rows():
    capped = record(build("comings.cpp"), "1000", "200", flags=CAPPED)
    (threads, processes), = query(capped, "SELECT (SELECT count(*) FROM threads), count(*) FROM processes")
    (members, left), = query(capped, "SELECT sum(count), sum(unfreed) FROM shared_processes"
                             " JOIN processes ON id = process")
    assert (members, left) == (101, 101 * 1000)
    assert processes < 190 and threads < 600
    assert cost_under(capped, "in_thread", "allocations") == 1000
    assert cost_under(capped, "left_by_child", "allocations") == 200
    assert cost_under(capped, "left_by_child", "unfreed") == 200 * 1000
    assert query(capped, "SELECT unfreed FROM function_costs JOIN functions ON id = function"
                 " WHERE name = 'left_by_child'") == [(200 * 1000,)]
    for times in ["--from", "50%"], ["--to", "90%"], ["--from", "1us", "--to", "90%"], ["--min-size", "1000"]:
        totals = report(capped, "--function", "left_by_child", *times)["totals"]
        assert totals["unfreed"] == totals["allocated"], times
    never_freed = "SELECT count(*) FROM allocations WHERE size = 1000 AND freed_time IS NULL"
    assert tool("sql", capped, never_freed).stdout.split()[-1] == "200"
    assert query(capped, "SELECT * FROM bad_calls") == []
    text = tool("report", "--threads", "--by", "allocations", capped).stdout
    assert "201 processes, 1,201 threads" in text and "Shared rows: 101 processes" in text and "×" in text
    rows = report(capped, "--threads", "--by", "allocations", "--top", "2000")["threads"]
    assert sum(row.get("members", 1) for row in rows) == 1201
    verdict = tool("check", "--format", "json", capped, status=None)
    assert verdict.returncode != 0 and "under --max-file-size" in verdict.stdout


@pytest.mark.unsanitized
def test_recording_stops_when_nothing_more_can_go(noisy):
    done = tool("record", "-o", "run.db", *CAPPED, noisy, "80", "3000")
    assert "has filled --max-file-size" in done.stderr
    answer = report("run.db")
    assert not answer["complete"] and "--max-file-size" in answer["problem"]
    assert query("run.db", "SELECT finished, page_count * page_size <= ? FROM run, pragma_page_count,"
                 " pragma_page_size", CAP) == [(1, 1)]


@pytest.mark.parametrize("flags, message", [
    (["--max-file-size", "500k"], "500 kB is too little"),
    (["--max-file-size", "big"], "'big'"),
    (["--max-file-size", "1G", "--raw"], "give one of the two"),
])
def test_mistakes(flags, message):
    assert message in tool("record", *flags, "true", status=125).stderr


@pytest.mark.parametrize("flags, caps", [([], [(10 ** 9,)]), (["--max-file-size", "none"], [])])
def test_sampling_has_a_cap_by_default(flags, caps):
    assert query(record("true", flags=["--sample", *flags]), "SELECT max_file_size FROM cap") == caps

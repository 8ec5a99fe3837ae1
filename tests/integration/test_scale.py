"""What only large loads show, on small ones. tests/bench/scale has the times."""
import subprocess
import sys

from support import BUILD, LIMIT_S, ROOT, TOOL, build, cost_under, query, record, report, run, tool

BENCH = ROOT / "tests" / "bench"


def test_each_load_of_the_benchmark_has_its_known_counts():
    table = run(sys.executable, BENCH / "scale", "--tool", TOOL, "--sizes", "0.002").stdout
    assert len(table.splitlines()) == 2 + 7


def test_workers_are_all_scanned_when_descriptors_are_short():
    program = build(BENCH / "loads" / "processes.c")
    run("prlimit", "--nofile=256", TOOL, "-q", "-o", "run.db", program, "at-once", "120", "10")
    assert query("run.db", "SELECT count(*) FROM processes WHERE not_scanned IS NULL") == [(121,)]
    assert cost_under("run.db", "lose", "lost") == 120 * 100


def test_workers_past_the_limit_on_descriptors_run_and_are_listed():
    program = build(BENCH / "loads" / "processes.c")
    run("prlimit", "--nofile=128", TOOL, "-q", "-o", "run.db", program, "at-once", "150", "10")
    (_, recorded), (reason, left_out) = query("run.db", "SELECT not_recorded, count(*) FROM processes GROUP BY 1")
    assert "descriptors" in reason and recorded + left_out == 151 and recorded > 64
    assert cost_under("run.db", "lose", "lost") == (recorded - 1) * 100


def test_a_scan_keeps_its_descriptors_while_a_plugin_arrives():
    plugin = build(BENCH / "loads" / "plugin.c", "-shared", "-fPIC", "-Wl,--build-id=none")
    command = ["prlimit", "--nofile=40", TOOL, "-q", "-o", "run.db", build("reloading.c"), plugin]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as recorder:
        pid = recorder.stdout.readline().strip()
        statuses = {tool("snapshot", pid, status=None).returncode for _ in range(10)}
        recorder.communicate("", LIMIT_S)
    assert (statuses, recorder.returncode) == ({0}, 0)


def test_each_of_many_stacks_keeps_its_own_count():
    recording = record(build("many_stacks.c"))
    counts = "SELECT n, count(*) FROM (SELECT count(*) AS n FROM allocations GROUP BY stack) GROUP BY n"
    assert tool("sql", "--format", "csv", recording, counts).stdout.split()[1:] == ["2,65536"]


def test_a_long_idle_run_has_checkpoints():
    run(BUILD / "tests" / "bench" / "long_run", "run.db", "4500")
    assert query("run.db", "SELECT count(*) FROM checkpoints") == [(2,)]
    sites = report("run.db", "--at", "4200s")["sites"]
    assert {site["function"]: site["value"] for site in sites} == {"remember": 3600 * 1000, "hoard": 70 * 500}

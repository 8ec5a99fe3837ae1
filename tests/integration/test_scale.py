"""What only large loads show, on small ones. tests/bench/scale has the times."""
import sys

from support import BUILD, ROOT, TOOL, build, cost_under, query, report, run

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


def test_a_long_idle_run_has_checkpoints():
    run(BUILD / "tests" / "bench" / "long_run", "run.db", "4500")
    assert query("run.db", "SELECT count(*) FROM checkpoints") == [(2,)]
    sites = report("run.db", "--at", "4200s")["sites"]
    assert {site["function"]: site["value"] for site in sites} == {"remember": 3600 * 1000, "hoard": 70 * 500}

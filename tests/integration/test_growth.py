"""Growth is found beside larger decoys, and not where there is none."""
import json

import pytest

import support
from foreign import write_late_gain

GROWN = 720_000
SECONDS = 3
DECOYS = {"warm_up", "cache", "slow_cache", "spike", "table", "sawtooth", "teardown", "pool"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return support.build("growth.c", output=tmp_path_factory.mktemp("growth") / "growth")


@pytest.mark.parametrize("shape", ["list", "appended_buffer", "doubling_buffer", "batches", "late",
                                   "early_teardown", "under_own_cache", "under_own_sawtooth",
                                   "thread_per_request"])
def test_the_culprit_ranks_first(program, shape):
    recording = support.record(program, shape)
    report = support.report(recording, "--by", "growth")
    first, *others = report["sites"]
    assert first["function"].startswith("culprit")
    assert 0.4 * GROWN < first["value"] < 1.5 * GROWN
    assert 0.4 * GROWN < first["bytes_per_second"] * SECONDS < 2 * GROWN
    assert not DECOYS & {site["function"] for site in others}
    assert report["totals"]["peak"] > 100 * GROWN
    assert sum(support.folded(recording, "growth").values()) == report["totals"]["growth"]

    section = support.tool("report", recording).stdout.partition("\nGrowth")[2]
    assert "culprit" in section and "B/s" in section and "█" in section


@pytest.mark.parametrize("shape", ["steady_decoys", "steady_pool", "steady_slow_teeth", "steady_turnover",
                                   "steady_table", "steady_own_table"])
def test_a_steady_program_has_none(program, shape):
    recording = support.record(program, shape)
    report = support.report(recording, "--by", "growth")
    assert report["sites"] == [] and report["totals"]["growth"] == 0
    assert "Growth" not in support.tool("report", recording).stdout


@pytest.mark.parametrize("shape", ["last_third", "buffer_beside_cache"])
def test_what_may_be_growth_is_not_clean(program, shape):
    # Which of the two lists has it depends on the machine's pace; tests/unit/growth_test.c has its own clock.
    recording = support.record(program, shape)
    report = support.report(recording, "--by", "growth")
    [site] = [site for site in report["sites"] + report["possible_growth"] if "culprit" in site["function"]]
    assert 0.4 * GROWN < site["value"] < 1.5 * GROWN
    assert site["function"] in support.tool("report", recording).stdout.lower().partition("growth  ")[2]
    assert support.tool("check", "--max-growth", "100kB", recording, status=None).returncode in (23, 24)
    support.tool("check", "--max-growth", "1GB", recording)


def test_possible_growth_has_its_line_and_its_callers():
    recording = write_late_gain("late")
    [site] = support.report(recording, "--by", "growth")["possible_growth"]
    assert (site["function"], site["file"], site["line"], site["reason"]) == ("remember", "remember.c", 7, "late")
    assert [frame["function"] for frame in site["stack"]] == ["remember", "handle", "main"]
    for flags in [], ["--by", "growth"], ["--format", "markdown"]:
        section = support.tool("report", *flags, recording).stdout.partition("Possible growth")[2]
        assert all(text in section for text in ["498 kB", "remember.c:7", "only since 7.50 s", "handle"])
        assert ("|--:|" in section) == ("markdown" in flags)


def test_no_figure_of_growth_hides_what_is_possible():
    recording = write_late_gain("late")
    check = ["check", "--fail-on", "none", recording, "--max-growth"]
    assert "growth 0 B, or possibly 498 kB, of 1.00 MB allowed" in support.tool(*check, "1MB").stdout
    assert "between 0 B and 498 kB, with 100 kB allowed; remember" in support.tool(*check, "100kB", status=24).stdout
    for form in "svg", "dot", "callgrind", "folded":
        result = support.tool("export", "--format", form, "--cost", "growth", recording)
        assert "Possible growth, not counted: 498 kB in remember" in result.stdout + result.stderr
        assert "Possible" not in support.tool("export", "--format", form, recording).stdout


def test_diff_does_not_call_growth_gone_that_may_remain():
    early, late, none = (write_late_gain(str(since), since_ms=since) for since in (0, 7500, 10_000))
    diff = ["diff", "--by", "growth"]

    def change_of_remember(*sides):
        return next(line for line in support.tool(*diff, *sides).stdout.splitlines() if "remember.c" in line)

    assert "gone" in change_of_remember(early, none) and "new" in change_of_remember(none, early)
    assert "not certain" in change_of_remember(early, late) and "not certain" in change_of_remember(late, early)
    for form in "text", "markdown":
        text = support.tool(*diff, "--format", form, none, late).stdout
        assert "New run. Possible growth, not counted: 498 kB in remember" in text and "Old run" not in text
    answer = json.loads(support.tool(*diff, "--format", "json", early, late).stdout)
    assert [answer[side]["possible_growth_bytes"] for side in ("old", "new")] == [0, 498_000]
    assert [site["undecided"] for site in answer["sites"]] == [True]
    assert "New run. Growth was not judged" in support.tool(*diff, "--to", "5ms", early, none).stdout


def test_diff_does_not_call_growth_gone_whose_process_was_not_judged():
    brief = support.record(support.build("brief_worker.c"))
    # However slow the machine was.
    support.edit(brief, "UPDATE processes SET end_time = start_time + 1 WHERE began = 'fork'")
    early = write_late_gain("early", since_ms=0)
    for sides, side in ((early, brief), "New"), ((brief, early), "Old"):
        text = support.tool("diff", "--by", "growth", *sides).stdout
        [total, site] = [line for line in text.splitlines() if line.startswith("  growth") or "remember.c" in line]
        assert "not certain" in total and "not certain" in site
        assert f"{side} run. Growth was not judged" in text


def test_growth_that_is_too_small_for_samples_is_not_ruled_out():
    early = write_late_gain("early", since_ms=0)
    support.tool("import", "-o", "sampled.db", early)
    support.edit("sampled.db", "INSERT INTO sampling VALUES (400000, 0);"
                               "UPDATE run SET known_costs = known_costs || ' samples'")
    check = ["check", "--fail-on", "none", "sampled.db", "--max-growth"]
    assert "either side of its budget" in support.tool(*check, "1500kB", status=24).stdout
    support.tool(*check, "10MB")
    assert "none large enough for samples" in support.tool("report", "--by", "growth", "sampled.db").stdout
    [site] = json.loads(support.tool("diff", "--by", "growth", "--format", "json", early, "sampled.db").stdout)["sites"]
    assert site["new"] == 0 and site["error"] > site["old"]


def test_the_overview_leaves_out_possible_growth_that_is_negligible():
    recording = write_late_gain("late", steady=100_000)
    assert "Possible growth" in support.tool("report", "--by", "growth", recording).stdout
    overview = support.tool("report", recording).stdout
    assert "\nGrowth" in overview and "Possible growth" not in overview


def test_a_child_is_judged_over_its_own_life(program):
    # The sleeps wait for nothing: they make the run much longer than the child's life.
    recording = support.record("sh", "-c", f"sleep 1.2; {program} list; sleep 1.8")
    assert support.report(recording, "--by", "growth")["sites"][0]["function"] == "culprit"
    assert support.report(recording, "--by", "growth", "--process", "sleep")["sites"] == []


def test_a_range_is_judged_by_itself(program):
    recording = support.record(program, "steady_decoys")
    for times in ["--to", "50%"], ["--from", "40%", "--to", "49%"]:
        sites = support.report(recording, "--by", "growth", *times)["sites"]
        assert "slow_cache" in [site["function"] for site in sites]
    assert "not judged" in support.tool("report", "--by", "growth", "--to", "5ms", recording).stderr

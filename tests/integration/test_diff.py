"""`diff` shows what changed in the program, and nothing of how it was built."""
import json
import re
from pathlib import Path

import pytest

import support

INCLUDE = f"-I{support.ROOT}"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    return support.record(support.build("ledger.c", INCLUDE, output=folder / "ledger"), output=folder / "old.db")


def diff(*arguments):
    return json.loads(support.tool("diff", "--format", "json", *arguments).stdout)


def test_a_rebuild_shows_no_change(old):
    Path("moved.c").write_text((support.PROGRAMS / "ledger.c").read_text().replace("\n{\n", "\n\n\n{\n"))
    new = support.record(support.build(Path("moved.c").absolute(), INCLUDE, "-O1", output="renamed"))
    for cost in "peak", "allocations", "unfreed":
        result = diff("--by", cost, old, new)
        assert result["sites"] == [] and set(result["totals"].values()) == {0}
    assert "none changed" in support.tool("diff", old, new).stdout


def test_stripped_code_matches_by_offset():
    program = support.build("ledger.c", INCLUDE, "-s")
    first, second = (support.record(program, output=name) for name in ("a.db", "b.db"))
    assert support.report(first)["sites"][0]["function"].startswith("ledger+0x")
    assert diff("--by", "allocated", first, second)["sites"] == []


def test_changes_are_ranked_by_magnitude(old):
    new = support.record(support.build("ledger.c", INCLUDE, "-DSETUP_BLOCKS=4", "-DEXTRA=2500"))
    result = diff("--by", "unfreed", old, new)
    assert result["schema"] == 1 and result["complete"] is True
    assert [(site["function"], site["old"], site["new"], site["value"]) for site in result["sites"]] == [
        ("setup", 10_000, 4000, -6000), ("extra", 0, 2500, 2500)]
    assert result["totals"]["unfreed"] == -3500 and result["totals"]["allocations"] == -5
    assert result["new"]["totals"] == support.report(new)["totals"]
    assert len(diff("--top", "1", old, new)["sites"]) == 1
    assert diff("--thread", "helper", "--by", "unfreed", old, new)["sites"] == []

    text = support.tool("diff", new, old).stdout
    assert re.search(r"4.00 kB +10.0 kB +\+6.00 kB +\+150% +setup", text)
    assert re.search(r"-2.50 kB +gone +extra", text)


def test_each_side_names_its_moment(old):
    text = support.tool("diff", "--at", "50%", old, old, env={"COLUMNS": "300"}).stdout
    assert len(re.findall(r"^(?:old|new) .* At \d", text, re.M)) == 2 and "Sites by live" in text

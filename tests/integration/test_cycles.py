"""Cycles of lost blocks, in every report."""
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest

import support
from check_support import CLEAN, LEAKS, check, cleared, verdict

CYCLE = "Session (open_session) → Connection (connect) → Session"
MEMBERS = [("Session", "open_session"), ("Connection", "connect")]


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    return support.build("shared_cycles.cpp", output=tmp_path_factory.mktemp("sessions") / "sessions")


@pytest.fixture(scope="module")
def rings(tmp_path_factory):
    return support.build("rings.c", output=tmp_path_factory.mktemp("rings") / "rings")


def direct(*arguments):
    return [leak for leak in verdict(*arguments, status=LEAKS)["leaks"] if leak["kind"] == "direct"]


def names(sites):
    return [(site["type"], site["function"]) for site in sites]


def met_first(recording):
    """The sizes of the blocks that the scan called direct."""
    return {size for size, in support.query(recording, "SELECT bytes / blocks FROM leaks WHERE kind = 'direct'")}


def test_a_cycle_is_one_leak_whichever_member_comes_first(sessions):
    recordings = [cleared(sessions, how, output=f"{how}.db") for how in ("s", "c", "sccsc")]
    assert [len(met_first(recording)) for recording in recordings] == [1, 1, 2]
    assert met_first(recordings[0]) != met_first(recordings[1])
    [first], [second], [copies] = map(direct, recordings)
    assert first == second and first["fingerprint"] == copies["fingerprint"]
    assert names(first["cycle"]) == names(copies["cycle"]) == MEMBERS
    assert [member["blocks"] for member in copies["cycle"]] == [5, 5] and copies["blocks"] == 5
    [buffer] = copies["holds"]
    assert (buffer["type"], buffer["bytes"], buffer["in_cycle"]) == (None, 5000, False)
    assert sum(x["bytes"] for x in copies["cycle"] + copies["holds"]) == copies["bytes"] + copies["indirect_bytes"]
    source = (support.PROGRAMS / "shared_cycles.cpp").read_text().splitlines()
    for member in first["cycle"]:
        assert f"_shared<{member['type']}>" in source[member["line"] - 1]


@pytest.mark.parametrize("compiler, level", [("g++", "-O0"), ("clang++", "-O2")])
def test_other_builds_name_the_same_cycle(sessions, compiler, level):
    support.run(compiler, "-g", level, support.PROGRAMS / "shared_cycles.cpp", "-o", "other")
    [leak], [usual] = direct("--", "./other", "c"), direct("--", sessions, "s")
    assert names(leak["cycle"]) == MEMBERS and leak["fingerprint"] == usual["fingerprint"]


def test_shapes_of_shared_pointers(sessions):
    check("--", sessions, "w", status=CLEAN)
    assert sorted(names(leak["cycle"]) for leak in direct("--", sessions, "lsv")) == [
        MEMBERS[:1], MEMBERS, [MEMBERS[0], ("std::vector", "open_session"), MEMBERS[1]]]
    [leak] = direct("-o", "run.db", "--", sessions, "t")
    assert names(leak["cycle"]) == MEMBERS
    assert names(site for site in leak["holds"] if site["in_cycle"]) == [("Timer", "start_timer")]
    assert "also pointing back into it:\n    32 B in 1 block of Timer" in check("run.db", status=LEAKS).stdout


@pytest.mark.parametrize("flags", [["-Copt-level=0"], ["-Copt-level=1"], ["-Csymbol-mangling-version=v0"]])
def test_rust(flags):
    support.run("rustc", "-g", *flags, support.PROGRAMS / "rc_cycles.rs")
    [leak] = direct("--", "./rc_cycles")
    assert leak["blocks"] == 3
    assert names(leak["cycle"]) == [(f"rc_cycles::{kind}", f"rc_cycles::{site}") for kind, site in MEMBERS]


@pytest.mark.parametrize("shape, count", [("ring", 1), ("ring", 2), ("ring", 200_000), ("double", 200_000)])
def test_the_nodes_of_one_site_are_one_member(rings, shape, count):
    [leak] = direct("-o", "run.db", "--", rings, shape, str(count))
    assert [(x["type"], x["function"], x["blocks"]) for x in leak["cycle"]] == [(None, "make_node", count)]
    assert leak["holds"] == []
    assert "held by 1 cycle: make_node → make_node\n" in check("run.db", status=LEAKS).stdout


@pytest.mark.parametrize("shape, held", [("single", [2]), ("inside", []), ("held", [3])])
def test_what_does_not_keep_itself_alive_is_no_cycle(rings, shape, held):
    [leak] = direct("-o", "run.db", "--", rings, shape, "3")
    assert leak["cycle"] is None and [site["blocks"] for site in leak["holds"]] == held
    assert support.report("run.db")["cycles"] == []


def test_a_holder_that_is_freed_after_the_check_hides_no_cycle():
    recording = support.record(support.build("freed_holder.c"))
    assert len(support.report(recording)["cycles"]) == 1
    assert 48 in met_first(recording)


@pytest.fixture(scope="module", params=[("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O2")], ids="".join)
def containers(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("containers") / "containers"
    support.run(*request.param, "-g", "-std=c++17", support.PROGRAMS / "lost_containers.cpp", "-o", program)
    return program


@pytest.mark.parametrize("count", [0, 1, 2, 20])
@pytest.mark.unsanitized
def test_a_missing_delete_of_a_container_is_no_cycle(containers, count):
    leaks = direct("-o", "run.db", "--", containers, "plain", str(count))
    assert [leak["cycle"] for leak in leaks] == [None] * 11
    assert {(leak["function"].partition("<")[0], leak["blocks"]) for leak in leaks} == {("make_owner", 10)}
    assert all(sum(site["blocks"] for site in leak["holds"]) >= 10 * count for leak in leaks)
    assert not any(site["in_cycle"] for leak in leaks for site in leak["holds"])
    assert support.report("run.db")["cycles"] == []


@pytest.mark.parametrize("count", [1, 2, 20])
def test_a_cycle_through_a_container_is_named(containers, count):
    leaks = direct("--", containers, "shared", str(count))
    assert sorted([member["type"] for member in leak["cycle"]] for leak in leaks) == [
        ["Child", "Parent", "std::map"], ["InList", "std::list"], ["InMap", "std::map"], ["InSet", "std::set"],
        ["InTable", "std::unordered_map"]]
    [parent] = [leak for leak in leaks if leak["cycle"][0]["type"] == "Child"]
    assert [(site["type"], site["in_cycle"]) for site in parent["holds"]] == [("std::list", False)]


@pytest.mark.unsanitized
def test_a_missing_delete_is_no_cycle_without_debug_information():
    Path("owner.cpp").write_text("""#include <list>
        #include <map>
        #include <memory>
        #include <unordered_map>
        struct Owner {
            std::map<int, std::shared_ptr<Owner>> map;
            std::list<int> list;
            std::unordered_map<int, int> table;
        };
        void *volatile sink;
        [[gnu::noinline]] void plain(int count) {
            auto *owner = new Owner;
            for (int i = 0; i < count; i++) {
                owner->map[i];
                owner->list.push_back(owner->table[i]);
            }
            sink = owner;
            sink = nullptr;
        }
        [[gnu::noinline]] void shared() {
            auto owner = std::make_shared<Owner>();
            owner->map[0] = owner;
        }
        int main() {
            for (int count : {1, 2, 20})
                plain(count);
            shared();
        }""")
    support.run("g++", "-O2", "owner.cpp", "-o", "owner")
    assert sorted((leak["function"], leak["blocks"], bool(leak["cycle"])) for leak in direct("--", "./owner")) == [
        ("plain", 3, False), ("shared", 1, True)]


def test_containers_are_told_by_their_shape_alone(containers):
    support.run("strip", "--strip-debug", containers, "-o", "bare")
    for count in 0, 1, 20:
        leaks = direct("--", "./bare", "plain", str(count))
        assert not any(leak["cycle"] for leak in leaks)
        assert {leak["function"].partition("<")[0] for leak in leaks} == {"make_owner"}
        assert sum(leak["blocks"] for leak in leaks) == 11 * 10
    for how, count, is_cycle in ("freed", 2, False), ("shared", 5, True):
        leaks = direct("--", "./bare", how, "20")
        assert sum(leak["blocks"] for leak in leaks) == count
        assert {bool(leak["cycle"]) for leak in leaks} == {is_cycle}


@pytest.mark.unsanitized
def test_a_forgotten_rust_container_is_no_cycle():
    Path("forget.rs").write_text("""use std::collections::{BTreeMap, LinkedList};
        fn main() {
            let (mut map, mut list) = (BTreeMap::new(), LinkedList::new());
            for i in 0..100 {
                map.insert(i, i);
                list.push_back(i);
            }
            std::mem::forget((map, list));
        }""")
    support.run("rustc", "-g", "forget.rs")
    assert [leak["cycle"] for leak in direct("-o", "run.db", "--", "./forget")] == [None, None]
    for command in ["check", "--format", "sarif"], ["export", "--format", "callgrind"]:
        text = support.tool(*command, "run.db", status=None).stdout
        assert "library/" in text and "/rustc/" not in text


def test_nodes_without_their_container_are_no_cycle(containers):
    assert [leak["cycle"] for leak in direct("--", containers, "freed", "20")] == [None, None]


def test_members_that_read_alike_get_their_lines(containers):
    source = (support.PROGRAMS / "lost_containers.cpp").read_text().splitlines()
    a, b, c, d = (number for number, line in enumerate(source, 1) if line.endswith("// alike"))
    text = check("--", containers, "alike", "0", status=LEAKS).stdout
    for form, lines in ("alike (line {})", (a, b)), ("Link (alike, line {})", (c, d)):
        first, second = map(form.format, lines)
        assert f": {first} → {second} → {first}\n" in text or f": {second} → {first} → {second}\n" in text


def test_every_format_names_it(sessions):
    recording = cleared(sessions, "scs")
    text, junit, sarif, github = (check("--format", name, recording, status=LEAKS).stdout
                                  for name in ("text", "junit", "sarif", "github"))
    message = text.splitlines()[0]
    assert message.endswith(f" lost in 9 blocks, held by 3 cycles: {CYCLE}") and ": 1 leak, " in text
    held = "  holding:\n    3.00 kB in 3 blocks from connect"
    [failure] = ElementTree.fromstring(junit).iter("failure")
    assert failure.get("message") == message and held in failure.text and held in text
    [result] = json.loads(sarif)["runs"][0]["results"]
    assert result["message"]["text"] == message
    assert [place["message"]["text"].partition(",")[0] for place in result["relatedLocations"]] == [
        "In the cycle: Session (open_session)", "In the cycle: Connection (connect)", "Held: connect"]
    assert github.count("::error ") == 1 and message in github and held.replace("\n", "%0A") in github


def test_report_names_it(sessions):
    recording = cleared(sessions, "scs")
    for flags in [], ["--by", "lost"]:
        assert f"in 3 cycles: {CYCLE}" in support.tool("report", *flags, recording, env={"COLUMNS": "120"}).stdout
        result = support.report(recording, *flags)
        [cycle] = result["cycles"]
        assert (cycle["count"], cycle["value"], names(cycle["cycle"])) == (3, result["totals"]["lost"], MEMBERS)
    assert "Cycles" not in support.tool("report", "--by", "peak", recording).stdout
    [cycle] = support.report(recording, "--site", "connect")["cycles"]
    assert names(cycle["cycle"]) == MEMBERS[::-1]


def test_a_type_stays_text(sessions):
    recording = cleared(sessions, "s")
    with closing(sqlite3.connect(recording)) as database, database:
        database.execute("UPDATE functions SET name = replace(name, '<Session', '<S' || char(27, 10) || '::stop')")
    for command in ["report"], ["check"], ["check", "--format", "junit"], ["check", "--format", "github"]:
        output = support.tool(*command, recording, status=None).stdout
        assert "S\\x1b\\x0a::stop (open_session)" in output and "\033" not in output


def test_a_baseline_knows_a_cycle_by_any_member(sessions):
    baseline = cleared(sessions, "c", output="base.db")
    check("--baseline", baseline, "--", sessions, "s", status=CLEAN)
    text = check("--baseline", baseline, "--", sessions, "sc", status=LEAKS).stdout
    assert CYCLE in text and ": 1 new or larger leak, " in text
    text = check("--baseline", baseline, "--", sessions, "t", status=LEAKS).stdout
    assert text.startswith("32 B indirectly lost in 1 block from start_timer (new since the baseline)")
    assert f"held by the cycle {CYCLE}" in text


@pytest.mark.parametrize("kind", ["definite", "indirect"])
def test_a_rule_for_any_member_covers_the_cycle(sessions, kind):
    recording = cleared(sessions, "sc")
    for frames in "fun:_Z7connectv", "fun:*make_shared*Session*":
        Path("rules").write_text(f"{{\nx\nMemcheck:Leak\nmatch-leak-kinds: {kind}\n...\n{frames}\n}}\n")
        check("--suppressions", "rules", recording, status=CLEAN)


def test_one_generated_rule_covers_it_in_any_order(sessions):
    check("--generate-suppressions", "rules", "--", sessions, "c", status=LEAKS)
    assert Path("rules").read_text().count("Memcheck:Leak") == 1
    check("--suppressions", "rules", "--", sessions, "ssc", status=CLEAN)

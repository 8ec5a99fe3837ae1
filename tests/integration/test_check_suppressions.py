"""Suppression files, on real programs, and beside the tools whose files they are."""
import re
from pathlib import Path

import pytest

import support
from check_support import CLEAN, FAILED, LEAKS, check, cleared, failing, verdict

LIST_RULE = "{\n  the list\n  Memcheck:Leak\n  match-leak-kinds: definite\n  fun:calloc\n  fun:lose_list\n}\n"


def rules(text, name="rules.supp"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return ["--suppressions", name]


@pytest.mark.parametrize("text", ["leak:^lose_list$\n", LIST_RULE])
def test_a_rule_covers_what_its_block_holds(leaky, text):
    result = verdict(*rules(text), cleared(leaky, "list=4", "lose=9"), status=LEAKS)
    assert failing(result) == [("direct", "lose", 9)]
    assert [(use["line"], use["bytes"], use["blocks"]) for use in result["suppressions"]] == [(1, 136, 9)]


def test_a_rule_for_held_blocks_leaves_their_holder(leaky):
    [leak] = verdict(*rules("leak:make_node"), "--", leaky, "list=4", status=LEAKS)["leaks"]
    assert (leak["function"], leak["indirect_bytes"]) == ("lose_list", 0)


def test_files_as_people_save_them(leaky):
    recording = cleared(leaky, "list=4", "lose=9")
    text = "leak:^lose$\n# a note\n" + LIST_RULE
    for variant in (text.replace("\n", "\r\n"), "\ufeff" + text, text.rstrip(),
                    " " + text.replace("\n", " \t\n\n  ")):
        [line] = check(*rules(variant), recording, status=CLEAN).stdout.splitlines()
        assert "145 B suppressed" in line
    assert "UTF-8" in check(*rules(text.encode("utf-16")), recording, status=FAILED).stderr
    assert "rules.supp:10: " in check(*rules(text + "lose_other\n"), recording, status=FAILED).stderr
    check(*rules("#" * (17 << 20) + "\n" + text), recording, status=CLEAN)
    assert "NUL bytes" in check("--suppressions", "/dev/zero", recording, status=FAILED).stderr


def test_a_rule_without_a_pattern_is_an_error(leaky):
    done = check(*rules("leak:\n"), "--", leaky, "lose=1", status=FAILED)
    assert "rules.supp:1: expected a pattern" in done.stderr


def test_unused_rules_take_one_line_unless_asked_for(leaky):
    recording = cleared(leaky, "lose=1")

    def unused(text):
        [line, _] = check(*rules("leak:lose\n" + text), recording, status=CLEAN).stdout.splitlines()
        return line

    assert unused("leak:gone") == "Unused rule at rules.supp:2: leak:gone"
    assert unused("leak:gone\nleak:away") == "2 of 3 rules are unused; --show-unused-rules lists them."
    assert "rules.supp:3: leak: away (the space" in unused("leak:gone\nleak: away")
    text = check("--show-unused-rules", *rules("leak:lose\nleak: lose_list\n"), *rules(LIST_RULE, "more.supp"),
                 recording, status=CLEAN).stdout
    assert re.findall("Unused rule at (.*)", text) == [
        "rules.supp:2: leak: lose_list (the space after the colon is part of the pattern)",
        "more.supp:1: the list"]


def test_embedded_rules_apply_to_their_own_program(leaky):
    excused = support.build("leaky.c", '-DRULES="# why\\nleak:^lose$\\n"', "-rdynamic", output="excused")
    result = verdict("--", "sh", "-c", f"{excused} lose=1; {leaky} lose=2; :", status=LEAKS)
    assert failing(result) == [("direct", "lose", 2)]
    assert [(use["rule"], use["bytes"]) for use in result["suppressions"]] == [("leak:^lose$", 1)]

    broken = support.build("leaky.c", '-DRULES="lose"', "-rdynamic", output="broken")
    assert "__lsan_default_suppressions of broken:1" in check("--", broken, "lose=1", status=LEAKS).stderr


def test_default_rules_cover_only_the_runtimes_own_blocks(leaky):
    recording = cleared(leaky, "say=1", "thread=5")
    assert failing(verdict("--fail-on", "unfreed", recording, status=LEAKS)) == [("direct", "lose_other", 5)]
    assert len(failing(verdict("--fail-on", "unfreed", "--no-default-suppressions", recording,
                               status=LEAKS))) > 1
    result = verdict("--fail-on", "unfreed", "--", support.build("leaky_classes.cpp"), status=LEAKS)
    assert [kind for kind, _, _ in failing(result)] == ["direct", "indirect"]


def test_the_default_rules_find_the_pool_of_libstdcxx_by_name():
    program = support.build("leaky_classes.cpp", "-static-libstdc++")
    result = verdict("--fail-on", "unfreed", "--", program, status=LEAKS)
    assert [kind for kind, _, _ in failing(result)] == ["direct", "indirect"]


@pytest.mark.unsanitized
def test_ten_thousand_generated_rules_each_cover_their_own_leak():
    Path("tree.c").write_text("""#include <stdlib.h>
        void *volatile slot;
        void left(int, int), right(int, int);
        #define BODY { if (depth) (path & 1 ? left : right)(depth - 1, path >> 1); else slot = malloc(16); slot = 0; }
        __attribute__((noipa)) void left(int depth, int path) BODY
        __attribute__((noipa)) void right(int depth, int path) BODY
        int main(int argc, char **argv) { for (int i = 0; i < atoi(argv[1]); i++) left(14, i); }""")
    tree = support.build(Path("tree.c").absolute())
    check("--generate-suppressions", "made.supp", "--", tree, "10000", status=LEAKS)
    result = verdict("--suppressions", "made.supp", "--", tree, "10001", status=LEAKS)
    assert [use["bytes"] for use in result["suppressions"]] == [16] * 10000
    assert result["totals"]["lost"] == 16


def test_generated_rules_cover_todays_leaks_and_no_others(leaky):
    Path("rules.supp").write_text("leak:by_hand")
    generate = ["--generate-suppressions", "rules.supp"]
    recording = cleared(leaky, "list=4", "lose=9")
    assert "added 2 rules" in check(*generate, recording, status=LEAKS).stderr
    assert "added 0 rules" in check(*generate, recording, status=LEAKS).stderr
    printed = check("--generate-suppressions", "-", recording, status=LEAKS).stdout
    assert Path("rules.supp").read_text() == "leak:by_hand\n" + printed

    rebuilt = support.build("leaky.c", "-O0")
    result = verdict("--suppressions", "rules.supp", "--", rebuilt, "list=9", "lose=1", "recurse=1",
                     status=LEAKS)
    [leak] = result["leaks"]
    assert [frame["function"] for frame in leak["stack"][:3]] == ["lose", "recurse", "main"]


def test_dots_in_stacks_that_share_their_depths(leaky):
    recording = cleared(leaky, "recurse=1000")
    for lines, lost in (("... fun:main", 0), ("... fun:ma?n fun:lose", 1000),
                        ("... fun:recurse fun:recurse fun:recurse ... fun:main", 2)):
        text = "{\nx\nMemcheck:Leak\n" + lines.replace(" ", "\n") + "\n}"
        assert verdict(*rules(text), "--top", "1", recording, status=None)["totals"]["lost"] == lost


def test_cpp_names():
    recording = cleared(support.build("leaky_classes.cpp"))
    for pattern in ("^shop::abandon(int)$", "Cart::create", "operator new", "leaky_classes.cpp"):
        check(*rules(f"leak:{pattern}"), recording, status=CLEAN)
    check("--generate-suppressions", "made.supp", recording, status=LEAKS)
    check("--suppressions", "made.supp", "--", support.build("leaky_classes.cpp", "-O0"), status=CLEAN)


@pytest.mark.unsanitized
@pytest.mark.parametrize("source, flag, actions", [
    ("leaky.c", "-gdwarf-4", ["list=2", "into=32", "keep=8", "thread=6"]),
    ("leaky.c", "-s", ["into=32", "lose=8"]),
    ("leaky_classes.cpp", "-gdwarf-4", [])])
def test_valgrinds_own_rules_work_as_they_are(source, flag, actions):
    expect_valgrinds_rules_to_match(support.build(source, flag), *actions)


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", ["g++", "clang++", "g++ -flto"])
def test_valgrinds_names_for_inlined_templates(compiler):
    support.run(*compiler.split(), "-O2", "-gdwarf-4", "-w", support.PROGRAMS / "inlined_leaks.cpp", "-o", "inlined")
    expect_valgrinds_rules_to_match("./inlined")


@pytest.mark.unsanitized
@pytest.mark.parametrize("level", "03")
def test_valgrinds_names_for_inlined_generics(level):
    Path("generic.rs").write_text("""
        // Debian 12's rustc has no std::hint::black_box.
        fn black_box<T>(value: T) -> T {
            unsafe { std::ptr::read_volatile(&*std::mem::ManuallyDrop::new(value)) }
        }
        fn main() {
            black_box(Box::leak(Box::new([1u8; 99])));
            std::mem::forget(black_box((0..3).map(|n| n.to_string()).collect::<Vec<_>>()));
        }""")
    support.run("rustc", "-g", f"-Copt-level={level}", "generic.rs")
    expect_valgrinds_rules_to_match("./generic")


def expect_valgrinds_rules_to_match(program, *actions):
    log = support.run("valgrind", "-q", "--leak-check=full", "--show-leak-kinds=all",
                      "--gen-suppressions=all", program, *actions).stderr
    # An unrolled loop gives one rule many times.
    text = "".join(dict.fromkeys(re.findall(r"^{\n.*?^}\n", log, re.M | re.S)))
    result = verdict("--fail-on", "unfreed", *rules(text), "--", program, *actions, status=CLEAN)
    given = [use["used"] for use in result["suppressions"] if use["file"] == "rules.supp"]
    assert len(given) >= 2 and all(given)

"""Which processes `check` judges, and what it says when it has seen too little."""
import re
import shutil
from pathlib import Path

import pytest

import support
from check_support import CLEAN, LEAKS, NO_VERDICT, check, cleared, failing, judged, verdict

# A system program that leaks.
PERL = ["/usr/bin/perl", "-e", "1"]
LAUNCHERS = [["timeout", "60"], ["env", "A=1"], ["nice"], ["nohup"], ["setsid", "-fw"], ["stdbuf", "-oL"],
             ["flock", "lock"], ["xvfb-run", "-a"], ["env", "timeout", "60", "nice"]]


def last_line(*arguments, status, **options):
    return check(*arguments, status=status, **options).stdout.splitlines()[-1]


def install(program, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(program, path)).absolute()


@pytest.mark.parametrize("launcher", LAUNCHERS, ids=" ".join)
def test_a_launcher_does_not_change_the_verdict(launcher, leaky):
    result = verdict("--", *launcher, *PERL, status=LEAKS)
    assert judged(result) == ["perl"] and result["summary"].startswith("Check failed for perl: ")
    assert last_line("--", *launcher, "cat", status=CLEAN).startswith("No leaks in cat")
    assert failing(verdict("--", *launcher, leaky, "lose=3", status=LEAKS)) == [("direct", "lose", 3)]
    assert "dash ran none of your code" in check("--", *launcher, "dash", "-c", ":", status=NO_VERDICT).stdout


def test_a_launcher_does_not_count_against_a_budget():
    alone, launched = (verdict("--max-allocations", "9999", "--", *launcher, "cat", status=CLEAN)["budgets"]
                       for launcher in ([], ["env", "timeout", "60"]))
    assert alone == launched


@pytest.mark.parametrize("command, name", [
    (["make", "test"], "make"),
    (["bash", "-c", "cat /dev/null; rm -f nothing"], "bash"),
    (["sh", "-c", "true; true"], "sh"),
    (["./tests.sh"], "tests.sh"),
    (["xargs", "-r", "./tests.sh"], "xargs"),
    (["gcc", "-E", "-xc", "/dev/null"], "gcc"),
    (["/usr/bin/python3", "-m", "unittest", "--help"], "unittest"),
    (["meson", "--version"], "meson"),
    (["env"], "env"),
])
def test_a_runner_that_ran_none_of_your_code_gives_no_verdict(command, name):
    Path("Makefile").write_text("test:\n\t@true\n")
    Path("tests.sh").write_text("#!/bin/sh\nls\n")
    Path("tests.sh").chmod(0o755)
    recording = cleared(*command)
    for flags in [], ["--allow-unscanned"], ["--fail-on", "none", "--max-peak", "1GB"]:
        text = check(*flags, recording, status=NO_VERDICT).stdout
        assert re.search(f"\\b{name}\\S* ran none of your code", text) and "No leaks" not in text


def test_a_runner_is_judged_on_request():
    assert judged(verdict("--process", "bash", "--", "bash", "-c", ":", status=CLEAN)) == ["bash"]


def test_a_shell_that_only_execs_is_a_launcher():
    assert judged(verdict("--", "sh", "-c", 'exec "$@"', "-", *PERL, status=LEAKS)) == ["perl"]


def test_own_code_that_only_execs_is_judged_by_what_it_becomes():
    wrapper = install(shutil.which("nice"), "wrapper")
    assert last_line("--", wrapper, *PERL, status=LEAKS).startswith("Check failed for perl")
    assert "none was scanned" in check("--", wrapper, "sh", "-c", ":", status=NO_VERDICT).stdout


def test_what_an_unrecorded_system_program_starts_is_not_called_clean(leaky):
    """The confined program starts a shell where it cannot reach the recorder."""
    confine = install(support.build("confined.c"), ".tools/bin/bwrap")
    recording = cleared("sh", "-c", f"{leaky}; {confine} seccomp /bin/sh; :")
    text = check(recording, status=NO_VERDICT).stdout
    assert re.search(r"dash \(pid \d+\) may have started your programs unseen", text)
    check("--process", "leaky", recording, status=NO_VERDICT)
    assert "not recorded: " in last_line("--allow-unscanned", recording, status=CLEAN)
    check("--ignore-process", "dash", "--ignore-process", "bwrap", "--ignore-process", "(*", recording, status=CLEAN)
    [(pid,)] = support.query(recording, "SELECT pid FROM processes WHERE executable = ? AND ended = 'exit'", str(leaky))
    check("--process", str(pid), recording, status=CLEAN)


def test_a_leak_in_a_network_namespace_is_not_called_clean(leaky):
    if support.run("unshare", "-rn", "true", status=None).returncode:
        pytest.skip("needs user namespaces")
    done = check("--", "sh", "-c", f"{leaky}; unshare -rn sh -c '{leaky} lose=1; true'; true", status=None)
    assert done.returncode in (LEAKS, NO_VERDICT)


def test_unrecorded_programs_that_start_nothing_leave_the_verdict(leaky):
    result = verdict("--", "sh", "-c", f"/sbin/ldconfig -p >/dev/null; ldd {leaky} >/dev/null; {leaky}; :",
                     status=CLEAN)
    assert judged(result) == ["leaky"] and result["gaps"] == []


def test_a_job_that_is_killed_as_it_starts_leaves_the_verdict(leaky):
    check("--", "bash", "-c", f"for i in $(seq 50); do sleep 60 & kill -9 $!; done; wait; {leaky}; :", status=CLEAN)


def test_no_leaks_is_said_only_of_what_was_scanned(leaky):
    static = support.build("leaky.c", "-static", output="static")
    for flags in [], ["--fail-on", "unfreed"]:
        line = last_line("--allow-unscanned", *flags, "--", "sh", "-c", f"{static} lose=1; :", status=CLEAN)
        assert line.startswith("Nothing was scanned")
    line = last_line("--allow-unscanned", "--", "sh", "-c", f"{static} lose=1; {leaky}; :", status=CLEAN)
    assert line.startswith("No leaks in leaky (") and "not scanned: static" in line


@pytest.mark.parametrize("path, is_judged", [
    ("../toolchain/bin/x86_64-conda-linux-gnu-gcc", False),
    ("../toolchain/libexec/gcc/x86_64-linux-gnu/13/cc1plus", False),
    (".venv/bin/ninja", False),
    ("miniforge3/envs/dev/bin/clang-17", False),
    ("../toolchain/bin/server", True),
    ("../clang", True),
    ("bin/make", True),
    ("../build/bin/clang", True),
])
def test_installed_tools_are_not_judged_but_your_own_of_that_name_are(leaky, monkeypatch, path, is_judged):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    check("--", "sh", "-c", f"{install(leaky, path)} lose=1; {leaky}; :", status=LEAKS if is_judged else CLEAN)


def test_ignore_process(leaky):
    recording = cleared("sh", "-c", f"{install(leaky, 'generator')} lose=1; {leaky}; :")
    [(pid,)] = support.query(recording, "SELECT pid FROM processes WHERE executable LIKE '%/generator'")
    for pattern in "generator", "gen*", str(pid):
        assert judged(verdict("--ignore-process", pattern, recording, status=CLEAN)) == ["leaky"]
    check("--ignore-process", "absent", recording, status=LEAKS)
    check("--process", "*e*", "--ignore-process", "generator", recording, status=CLEAN)
    assert "no process is left" in check("--ignore-process", "*", recording, status=NO_VERDICT).stdout


def test_the_last_line_names_only_who_leaked(leaky):
    tidy = [install(leaky, name) for name in ("innocent", "blameless")]
    recording = cleared("sh", "-c", f"{tidy[0]} keep=1; {leaky}; {leaky} lose=4; {tidy[1]}; :")
    line = last_line(recording, status=LEAKS)
    assert line.startswith("1 of 3 programs leaked: leaky (1 leak, 4 B in 1 block; ")
    over = last_line("--fail-on", "none", "--max-peak", "1", recording, status=LEAKS)
    assert over.startswith("Check failed for 3 programs together: over --max-peak")
    assert "innocent" not in line + over


def test_an_annotation_starts_a_line(leaky):
    text = check("--format", "github", "--", "sh", "-c", f"{leaky} lose=1; printf ...", status=LEAKS).stdout
    assert text.startswith("...\n::error ")

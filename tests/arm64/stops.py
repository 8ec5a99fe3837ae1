"""What a stop must not do to a program, where the kernel hides its calls. Only `./dev arm64` runs this."""
from pathlib import Path

import pytest

import support
from servers import attached, serving

RECORDED = support.TOOL, "-q", "-o", "run.db"


def built(name):
    return support.BUILD / "signed-cases" / name / name


def snapshot(server):
    assert support.tool("snapshot", server.pid).stdout.startswith("0 B lost")


def test_an_attach_disturbs_no_waiting_thread():
    with serving(built("waiting")) as server:
        with attached(server, flags=["--cpu"]):
            support.wait_until(lambda: support.cost_under("run.db", "churn", "cpu"))
    assert support.query("run.db", "SELECT complete, problem FROM run") == [(1, None)]
    assert support.cost_under("run.db", "churn", "allocations") > 0


def test_a_snapshot_disturbs_no_waiting_thread():
    with serving(*RECORDED, "--clear", built("waiting")) as server:
        snapshot(server)


def test_a_snapshot_sees_pointers_in_floating_point_registers():
    with serving(*RECORDED, "--clear", built("reach_floats_aarch64"), "serve") as server:
        snapshot(server)


@pytest.mark.parametrize("words", [[], ["signals"]], ids=["alone", "signals"])
def test_a_snapshot_disturbs_no_running_thread(words):
    with serving(*RECORDED, built("running"), *words) as server:
        for _ in range(5):
            snapshot(server)


def test_a_signal_during_a_snapshot_ends_a_call():
    with serving(*RECORDED, built("signalled"), "epoll_wait") as server:
        support.wait_until(lambda: snapshot(server) or Path("sent").exists())


@pytest.mark.parametrize("call", ["epoll_wait", "poll", "nanosleep", "read", "restarting-read"])
def test_a_signal_during_an_attach_does_what_it_would_have(call):
    def attach():
        with attached(server):
            return Path("sent").exists()

    with serving(built("signalled"), call) as server:
        support.wait_until(attach)

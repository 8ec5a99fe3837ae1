"""The cases, as build_cases has built them. Only `./dev arm64` runs this, on its emulated machine."""
import re
import shutil
from pathlib import Path

import pytest

import support
from integration.test_cases import CASES, check_case, environment, header

OWN_CASES = [source for source in sorted(Path(__file__).parent.glob("*.c")) if header(source, "exit")]
each_case = pytest.mark.parametrize("source", CASES + OWN_CASES, ids=lambda path: path.stem)


def copy_built(variant, source, folder):
    shutil.copytree(support.BUILD / variant / source.stem, folder, dirs_exist_ok=True)
    return environment(source, folder)


@each_case
def test_verified(source, tmp_path):
    said = check_case(source, copy_built("cases", source, tmp_path), "--verify-stacks")
    print(said)
    assert re.search(r"^heaptrack-c: \d+ stacks verified: none differs", said, re.M)


@each_case
def test_signed(source, tmp_path):
    """libunwind cannot verify these, so they take the hooks' usual paths."""
    check_case(source, copy_built("signed-cases", source, tmp_path))

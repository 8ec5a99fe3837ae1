"""Fixtures that start the real viewer. A GTK warning ends it, and so fails the test."""
import functools

import pytest

import driver
import support


@pytest.fixture(scope="session")
def display():
    with driver.display() as name:
        yield name


@pytest.fixture
def view(display):
    """Starts the viewer with these arguments; use the result in a `with` block."""
    return functools.partial(driver.Viewer, support.BUILD, display, "home")

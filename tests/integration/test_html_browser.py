"""The HTML page and the SVG flame graph, driven in a browser."""
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys

from browser import chromium
from foreign import ODD_NAMES, write_heaptrack
from support import report, tool

pytestmark = pytest.mark.unsanitized

# Each with what the page must show for it.
HOSTILE = {
    b"</script><script>window.ran=1</script>": None,
    b"<!--<script>": None,
    b"\"><img src=x.png onerror=window.ran=1>": None,
    b"</title></style>&lt;%s%n": None,
    "line\u2028break".encode(): r"line\xe2\x80\xa8break",
    "turn\u202eround".encode(): r"turn\xe2\x80\xaeround",
    b"bad\xff\xc0": r"bad\xff\xc0",
    b"back\\slash\\": None,
}
STACKS = [(6000, [b"main", b"parse", b"token"]), (1000, [b"main", b"parse", b"parse", b"node"]),
          (2999, [b"main", b"draw", b"token"]), (1, [b"main", b"draw", b"speck"])]


@pytest.fixture(scope="module")
def one_browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def browser(one_browser):
    yield one_browser
    assert (one_browser.complaints(), one_browser.requests()) == ([], [])


def export(source, *flags, form="html"):
    tool("export", "--format", form, "-o", f"page.{form}", *flags, source)
    return Path(f"page.{form}").absolute()


def widths(browser):
    """Of the frames that are drawn and labelled, row by row, in percent."""
    return [tuple(pair) for pair in browser.script(
        "return [...document.querySelectorAll('#flames .labelled')]"
        ".map(box => [box.textContent, Math.round(parseFloat(box.style.width))])")]


def selected(browser):
    return browser.script("const id = document.activeElement.getAttribute('aria-activedescendant');"
                          "return document.getElementById(id).getAttribute('aria-label')")


WHOLE = [("all", 100), ("main", 100), ("parse", 70), ("draw", 30), ("token", 60), ("parse", 10), ("token", 30),
         ("node", 10)]


def test_hostile_names_stay_text(browser):
    names = [*HOSTILE, *ODD_NAMES]
    source = write_heaptrack("<b>&'\"", [(100, [b"main", name]) for name in names])
    source.write_bytes(source.read_bytes().replace(b"./made up", b" ".join(HOSTILE)))
    page = export(source)
    page.read_bytes().decode()  # It is valid UTF-8.
    browser.open(page)
    shown = [text or name.decode() for name, text in HOSTILE.items()]
    assert browser.texts("h1") == [" ".join(shown)]
    # A name is shown without what reads as template arguments; its file's name is shown whole.
    places = {f"{text}.c:7".rpartition("/")[2] for text in shown}
    assert places <= set(browser.texts(".sites:not([hidden]) summary small"))
    browser.focus("#flames")
    browser.press(Keys.DOWN, Keys.DOWN)
    browser.script("window.described = []; document.addEventListener('keydown', "
                   "() => described.push(document.querySelector('#frame :last-child').textContent))")
    browser.press(Keys.LEFT, *[Keys.RIGHT] * len(names))
    assert places <= set(browser.script("return described"))
    assert browser.script("return [window.ran, document.images.length, "
                          "document.querySelectorAll('script:not([type])').length]") == [None, 0, 1]


def test_the_policy_refuses_other_scripts_and_files(browser):
    page = export(write_heaptrack("plain", STACKS))
    page.write_text(page.read_text().replace("<main>", "<main><script>window.ran=1</script><img src=x.png>"))
    browser.open(page)
    assert browser.script("return window.ran") is None
    assert sum("Content Security Policy" in line for line in browser.complaints()) >= 2
    # The browser lists a request even if it refuses to send it.
    assert browser.requests() == [page.with_name("x.png").as_uri()]


def test_zoom_and_search_with_the_mouse(browser):
    browser.open(export(write_heaptrack("plain", STACKS)))
    assert widths(browser) == WHOLE
    browser.click("#flames .labelled", "parse")
    assert widths(browser) == [("all", 100), ("main", 100), ("parse", 100), ("token", 86), ("parse", 14), ("node", 14)]
    assert browser.texts("#frame > *") == ["7.00 kB", "70%", "parse", "parse.c:7"]
    browser.click("#zoom-out")
    assert widths(browser) == WHOLE
    for text, found, marked in ("PARSE", "7.00 kB (70%)", 2), ("tok", "9.00 kB (90%)", 2), ("z", "no frame matches", 0):
        browser.focus("#flames")
        browser.press("/", text)
        assert (browser.texts("#matches"), len(browser.texts("#flames .match"))) == ([found], marked)
    browser.click(".sites:not([hidden]) summary", "node")
    browser.click("details[open] .find")
    assert selected(browser) == "node, 1.00 kB, 10%"


def test_keyboard(browser):
    browser.open(export(write_heaptrack("plain", STACKS)))
    browser.press("/")
    browser.press(Keys.TAB)
    assert selected(browser) == "all, 10.0 kB, 100%"
    browser.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert selected(browser) == "draw, 3.00 kB, 30%"
    browser.press(Keys.ENTER)
    assert widths(browser) == [("all", 100), ("main", 100), ("draw", 100), ("token", 100)]
    browser.press(Keys.BACKSPACE, Keys.LEFT, Keys.DOWN)
    assert (selected(browser), widths(browser)) == ("token, 6.00 kB, 60%", WHOLE)

    # A match that is too narrow to draw is zoomed to.
    browser.press("/")
    browser.press("speck", Keys.ENTER, Keys.ESCAPE)
    assert (selected(browser), widths(browser)[-1]) == ("speck, 1 B, <0.1%", ("speck", 100))
    browser.press(Keys.ESCAPE)
    assert widths(browser) == WHOLE

    browser.focus("#direction")
    browser.press(Keys.DOWN)
    assert widths(browser)[:3] == [("all", 100), ("token", 90), ("node", 10)]
    browser.focus("#plot")
    browser.press(Keys.END)
    assert browser.find("#plot").get_attribute("aria-valuetext").endswith("Live 10.0 kB")


def test_a_deep_graph_starts_near_its_first_fork_and_keeps_its_place(browser):
    trunk, branch = [b"trunk%d" % i for i in range(40)], [b"branch%d" % i for i in range(40)]
    browser.open(export(write_heaptrack("deep", [(100, trunk + branch), (100, trunk + [b"leaf"])])))
    browser.press("/", "leaf", Keys.TAB)
    assert selected(browser) == "trunk34, 200 B, 100%"


def test_each_cost_has_its_graph_and_its_sites(browser, demo_recording):
    browser.open(export(demo_recording, "--cost", "lost"))
    assert browser.find("#cost").get_attribute("value") == "lost"
    shown = browser.script("""
        const menu = document.getElementById("sites-cost");
        return Object.fromEntries([...menu.options].map(({value}) => {
          menu.value = value;
          menu.dispatchEvent(new Event("change"));
          const sites = document.querySelectorAll(".sites:not([hidden]) summary code");
          return [value, [readCallTree(readTables(), value, "down").frames[0].value,
                          document.querySelector("#flames .labelled") !== null,
                          [...sites].map(site => site.textContent)]];
        }))""")
    assert {"peak", "allocations", "lost", "growth", "short-lived"} <= shown.keys() and "mapped" not in shown
    for cost, (total, drawn, sites) in shown.items():
        answer = report(demo_recording, "--by", cost, "--top", "0")
        expected = answer["sites"]
        assert (total, drawn) == (sum(site["value"] for site in expected), bool(expected))
        assert sites == [site["function"] for site in expected + answer.get("possible_growth", [])]
    browser.click("#totals a", "Allocations")
    assert browser.texts("#cost-total") == [f"{shown['allocations'][0]:,} allocations"]


def test_themes_and_a_narrow_window(browser, demo_recording):
    def is_dark():
        colour = browser.script("return getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0]) < 128

    page = export(demo_recording)
    for theme in "light", "dark":
        browser.open(page, width=340, theme=theme)
        assert is_dark() == (theme == "dark")
        browser.focus("#theme")
        browser.press(Keys.ENTER)
        assert is_dark() != (theme == "dark")
    assert browser.script("for (const each of document.querySelectorAll('details')) each.open = true;"
                          "const {scrollWidth, clientWidth} = document.documentElement;"
                          "return scrollWidth - clientWidth") == 0


def test_svg_zooms_and_searches(browser):
    browser.open(export(write_heaptrack("plain", STACKS), form="svg"))
    browser.press("/", "parse")
    assert browser.texts("output") == ["7.00 kB (70%)"]
    browser.find("#frames svg[data-value='3000'] rect").click()
    assert browser.texts("#frames svg:not(.hidden):not(.narrow) text") == ["all", "main", "draw", "token"]

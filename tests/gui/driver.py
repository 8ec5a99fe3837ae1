"""Drives the real viewer on an X server of its own: input by xdotool, sight by probe.c."""
import contextlib
import functools
import json
import os
import select
import subprocess
import tempfile
import time
from pathlib import Path

PATIENCE_S = 120


class Widget:
    def __init__(self, entry):
        self.type, self.id, self.text = entry.get("type"), entry.get("id"), entry.get("text")
        self.address, self.description, self.typed = entry.get("address"), entry.get("description"), entry.get("typed")
        self.x, self.y = entry.get("x", 0), entry.get("y", 0)
        self.width, self.height = entry.get("width", 0), entry.get("height", 0)
        self.children = [Widget(child) for child in entry["children"]]

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def all(self, name):
        """The widgets with that type, template id or text."""
        return [widget for widget in self.walk() if name in (widget.type, widget.id, widget.text)]

    def __getitem__(self, name):
        found = self.all(name)
        if not found:
            raise LookupError(f"{name!r} is not among {self.texts()}")
        return found[0]

    def again_in(self, sight):
        """This widget as a later look shows it, or None."""
        return next((now for now in sight.walk() if (now.address, now.text) == (self.address, self.text)), None)

    def covers(self, x, y):
        return self.x <= x <= self.x + self.width and self.y <= y <= self.y + self.height

    def texts(self):
        return [widget.text for widget in self.walk() if widget.text]

    def rows(self):
        """A table's rows from the top down, each a list of its cells."""
        rows = [row.all("HtCell") for row in self["GtkColumnView"].children[-1].children]
        return sorted((row for row in rows if row), key=lambda row: row[0].y)

    def table(self):
        """The same as dictionaries, from each column's title to the cell's text."""
        titles = [title["GtkLabel"].text for title in self.all("GtkColumnViewTitle")]
        return [dict(zip(titles, (cell.text for cell in row))) for row in self.rows()]


@contextlib.contextmanager
def display(size="1280x860"):
    """Starts an X server, and gives its name."""
    server = subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", f"{size}x24"],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        yield ":" + server.stdout.readline().strip()
    finally:
        server.terminate()
        server.communicate()


@functools.cache
def without_opengl():
    """The environment for that. GTK 4.16 renamed the setting, and complains of the old one."""
    is_new = subprocess.run(["pkg-config", "--atleast-version=4.16", "gtk4"], check=False).returncode == 0
    return {"GDK_DISABLE": "gl,vulkan"} if is_new else {"GDK_DEBUG": "gl-disable"}


class Viewer:
    """A running viewer. On leaving a `with` block it must quit cleanly, without a warning."""

    def __init__(self, build, display_name, home, *arguments, dark=False, plain=True):
        """`plain` turns off animations and OpenGL, which is slow without a GPU."""
        home = Path(home).absolute()
        settings = home / "config/gtk-4.0/settings.ini"
        settings.parent.mkdir(parents=True, exist_ok=True)
        (home / "data").mkdir(exist_ok=True)
        settings.write_text(f"[Settings]\ngtk-enable-animations={int(not plain)}\ngtk-font-name=Cantarell 11\n"
                            "gtk-decoration-layout=:close\n")
        self.x_env = {**os.environ, "DISPLAY": display_name}
        env = {**self.x_env, "LD_PRELOAD": str(Path(build).absolute() / "tests/gui/probe.so"),
               "G_DEBUG": "fatal-warnings", "GDK_BACKEND": "x11",
               "GTK_A11Y": "test", "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local",
               "DBUS_SESSION_BUS_ADDRESS": "disabled:", "ADW_DISABLE_PORTAL": "1", "LC_ALL": "C.UTF-8",
               "ADW_DEBUG_COLOR_SCHEME": "prefer-dark" if dark else "prefer-light",
               "XDG_CONFIG_HOME": str(home / "config"), "XDG_DATA_HOME": str(home / "data")}
        if plain:
            env.update(GSK_RENDERER="cairo", **without_opengl())
        self.errors = tempfile.TemporaryFile("w+", errors="replace")
        self.started_at = time.monotonic()
        self.process = subprocess.Popen([Path(build).absolute() / "heaptrack-c-gui", *arguments], env=env, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            if kind is None:
                self.focus()
                self.xdotool("key", "ctrl+q")
                assert self.process.wait(PATIENCE_S) == 0, self.complaints()
        finally:
            self.process.kill()
            self.process.communicate()
            self.errors.close()

    def complaints(self):
        self.errors.seek(0)
        return f"the viewer's status is {self.process.poll()}: {self.errors.read()}"

    def ask(self, request):
        with contextlib.suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), request.encode() + b"\n")
        ready = select.select([self.process.stdout], [], [], PATIENCE_S)[0]
        line = self.process.stdout.readline() if ready else ""
        assert line, self.complaints()
        return json.loads(line)

    def until(self, test, busy=False):
        """Looks until the viewer is idle (or busy) and `test` gives something for what it shows, and returns that."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            time.sleep(0.02)
            if self.ask("state")["busy"] != busy and time.monotonic() < deadline:
                continue
            state = self.ask("widgets")
            sight = Widget(state)
            with contextlib.suppress(LookupError):
                # A widget has no size until the frame that first draws it.
                drawn = all(widget.height for widget in sight.walk() if widget.type in ("HtCell", "GtkLabel"))
                if state["busy"] == busy and drawn and (result := test(sight)):
                    return result
            assert time.monotonic() < deadline, f"waited in vain; in sight are {sight.texts()}"

    def find(self, *names):
        """Waits for a widget. Each name is looked for inside the one before."""
        def descend(widget):
            for name in names:
                widget = widget[name]
            return widget
        return self.until(descend)

    def xdotool(self, *words):
        return subprocess.run(["xdotool", *map(str, words)], env=self.x_env, check=True, timeout=PATIENCE_S,
                              capture_output=True, text=True).stdout

    def focus(self, title=None):
        """Does a window manager's job: gives the keyboard to the main window, or to the one with that title."""
        query = ["--name", title] if title else ["--pid", self.process.pid]
        deadline, window = time.monotonic() + PATIENCE_S, None
        while not window:
            try:
                window = min(self.xdotool("search", "--sync", "--onlyvisible", *query).split(), key=int)
            except subprocess.CalledProcessError:  # a popup has closed during the search
                assert time.monotonic() < deadline
        self.xdotool("windowmove", window, 0, 0, "windowfocus", "--sync", window)
        return window

    def resize(self, width, height):
        self.xdotool("windowsize", self.focus(), width, height)
        self.until(lambda sight: abs(sight["HtWindow"].width - width) <= 20)

    def press(self, *keys):
        self.xdotool("key", *keys)

    def type(self, text):
        self.xdotool("type", "--delay", 1, "--", text)

    @staticmethod
    def point(widget, across=0.5, down=None):
        """`across` is a share of the width, `down` a number of pixels."""
        return widget.x + round(widget.width * across), widget.y + (widget.height // 2 if down is None else down)

    def approach(self, widget, across=0.5, down=None):
        """Moves the pointer there, and returns once the viewer has seen that and nothing is in the way.

        The widget may have moved since it was found. A tooltip would take the click, and so may a closed popover.
        """
        deadline = time.monotonic() + PATIENCE_S
        while True:
            point = self.point(widget, across, down)
            self.xdotool("mousemove", *point)
            sight = Widget(state := self.ask("widgets"))
            widget = widget.again_in(sight) or widget
            if state["pointer_is_lost"] or any(tooltip.covers(*point) for tooltip in sight.all("GtkTooltipWindow")):
                self.xdotool("mousemove", 0, 0)
                self.ask("widgets")
            elif self.point(widget, across, down) == point:
                return widget
            assert time.monotonic() < deadline, f"{widget.type} {widget.text} cannot be reached"

    def click(self, widget, across=0.5, down=None, button=1):
        self.approach(widget, across, down)
        self.xdotool("click", "--delay", 0, button)

    def drag(self, widget, start, end):
        widget = self.approach(widget, start)
        self.xdotool("mousedown", 1, "mousemove", *self.point(widget, end), "mouseup", 1)

    def scroll_to(self, *names):
        """Turns the wheel over the Overview until that widget is in the window, and returns it."""
        deadline = time.monotonic() + PATIENCE_S
        while (widget := self.find(*names)).y + widget.height > self.find("HtWindow").height:
            assert time.monotonic() < deadline, f"{names} stays below the window"
            self.click(self.find("HtOverviewPage"), 0.01, button=5)
        return widget

    def pick(self, entry, popover="GtkPopoverMenu"):
        """Clicks an entry of an open menu. GTK 4.8 drops such a click now and then, and the entry stays in sight."""
        deadline = time.monotonic() + PATIENCE_S
        widget = self.find(popover, entry)
        while widget:
            assert time.monotonic() < deadline, f"{entry} takes no click"
            clicks = self.ask("state")["clicks"]
            self.click(widget)
            while (state := self.ask("widgets"))["clicks"] == clicks:
                assert time.monotonic() < deadline, f"the click on {entry} did not arrive"
            widget = widget.again_in(Widget(state))

    def choose(self, drop_down, entry):
        self.click(self.find(drop_down))
        self.pick(entry, "GtkPopover")
        self.until(lambda sight: not sight.all("GtkPopover"))

    def choose_file(self, title, path):
        """The viewer counts as busy while the dialog looks files up, and while Return holds its button down."""
        self.find("GtkFileChooserDialog")
        self.focus(title)
        deadline = time.monotonic() + PATIENCE_S
        self.press("ctrl+l", "ctrl+a")
        self.type(str(path))
        # The entry's own completion may come between two keys.
        while (typed := self.find("GtkFileChooserEntry").typed) != str(path):
            assert time.monotonic() < deadline, f"{path} became {typed}"
            self.press("ctrl+a")
            self.type(str(path))
        # The button is off until the dialog has noticed the path, and the list of completions may take a key.
        while self.until(lambda sight: sight).all("GtkFileChooserDialog"):
            assert time.monotonic() < deadline, f"{path} was not accepted"
            self.press("Return")
        self.focus()

    def clipboard(self):
        return subprocess.run(["xclip", "-o", "-selection", "clipboard"], env=self.x_env, check=True,
                              capture_output=True, text=True, timeout=PATIENCE_S).stdout

    def colour(self, widget):
        """That of the screen in the widget's middle."""
        area = "1x1+{}+{}".format(*self.point(widget))
        return subprocess.run(["import", "-window", "root", "-crop", area, "-depth", "8", "rgb:-"], env=self.x_env,
                              check=True, capture_output=True, timeout=PATIENCE_S).stdout.hex()

    def screenshot(self, path):
        window = self.find("HtWindow")
        time.sleep(0.1)
        area = f"{window.width}x{window.height}+{window.x}+{window.y}"
        subprocess.run(["import", "-window", "root", "-crop", area, "+repage", path], env=self.x_env, check=True)

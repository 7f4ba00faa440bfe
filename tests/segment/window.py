"""Runs examples/segment on an X server of its own, and works it with the mouse as a user would."""

import contextlib
import os
import subprocess
import time

SIZE = (1120, 630)
PANEL = 280
BUTTONS = {"menu": (140, 28), "undo": (70, 187), "clear": (200, 187), "save": (70, 223)}
BUTTONS |= {region: (140, 73 + 36 * region) for region in range(3)}
BUTTONS |= {f"device {index}": (140, 59 + 30 * index) for index in range(2)}


@contextlib.contextmanager
def x_server():
    """Gives the value of DISPLAY."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "{}x{}x24".format(*SIZE)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


class Window:
    """It fills the screen, and so does a photo of 4 by 3 beside the panel."""

    def __init__(self, program, display, *arguments, **variables):
        # Mesa's OpenGL would render on the two cores too, only more slowly.
        drawing = {"SDL_VIDEODRIVER": "x11", "SDL_RENDER_DRIVER": "software", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
        self.env = dict(os.environ, DISPLAY=display, **drawing, **variables)
        self.process = subprocess.Popen([program, *arguments], env=self.env, stderr=subprocess.PIPE, text=True)

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False).stdout.strip()

    def headline(self):
        return self.xdotool("search", "--onlyvisible", "--name", " - ", "getwindowname").partition(" - ")[2]

    def await_headline(self, *wanted, seconds=240):
        end = time.monotonic() + seconds
        while (found := self.headline()) not in wanted:
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < end, f"the window says {found!r}, and not one of {wanted}"
            time.sleep(0.03)

    def await_picture(self, is_right, seconds=60):
        end = time.monotonic() + seconds
        while not is_right():
            assert time.monotonic() < end, "the window does not show what it should"
            time.sleep(0.1)

    def click(self, button):
        self.xdotool("mousemove", *BUTTONS[button], "click", 1)

    def stroke(self, region, points, canvas=(PANEL, 0, SIZE[0] - PANEL, SIZE[1])):
        left, top, width, height = canvas
        moves = [["mousemove", round(left + x * width), round(top + y * height)] for x, y in points]
        self.click(region)
        self.xdotool(*moves[0], "mousedown", 1, *(word for move in moves[1:] for word in move), "mouseup", 1)

    def await_update(self):
        """With --time. Gives the seconds from the stroke to the frame that showed its result."""
        for line in self.process.stderr:
            if line.startswith("updated in "):
                return int(line.split()[2]) / 1000
        raise AssertionError("the program ended")

    def close(self):
        """SDL takes the signal for a click on the close button. Gives the exit status."""
        if self.process.returncode is not None:
            return self.process.returncode
        self.process.terminate()
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()
        return self.process.returncode

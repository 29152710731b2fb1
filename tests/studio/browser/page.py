"""One browser tab, driven as a person would drive it."""

import base64
import json
import re
import zipfile
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from tests.studio import drawing
from tests.studio.client import PATIENCE


class Tab:
    def __init__(self, page):
        self.page, self.canvas, self.alert = page, page.locator("canvas"), page.get_by_role("alert")
        self.status = page.get_by_role("status")

    def opened(self):
        expect(self.page.locator("canvas[data-camera]")).to_be_visible()
        expect(self.button("Download")).not_to_have_attribute("title", "The picture is still loading.")
        self.drawn()
        return self

    def reload(self):
        self.page.reload()
        self.opened()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_role("spinbutton", name=name, exact=True)

    def drawn(self):
        """The page redraws on the frame after a change, and fits the zoom on the one after that."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def press(self, *names):
        for name in names:
            self.button(name).click()
            self.drawn()

    def type(self, name, value):
        self.field(name).fill(str(value))
        self.field(name).press("Enter")
        self.drawn()

    def slide(self, name, value):
        self.page.get_by_role("slider", name=name).fill(str(value))
        self.drawn()

    def tool(self, name):
        self.page.get_by_role("navigation", name="Tools").get_by_role("button", name=name).click()
        self.drawn()

    def give(self, button, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=button).click()
        chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": content})

    def on_screen(self, x, y):
        self.drawn()
        camera, box = json.loads(self.canvas.get_attribute("data-camera")), self.canvas.bounding_box()
        return box["x"] + camera["x"] + x * camera["scale"], box["y"] + camera["y"] + y * camera["scale"]

    def shows(self, colour, point):
        """Waits until the stage is plainly red or green at a pixel of the picture."""
        box, (x, y) = self.canvas.bounding_box(), self.on_screen(*point)
        read = "(c, at) => [...c.getContext('2d').getImageData(...at.map((n) => n * devicePixelRatio), 1, 1).data]"
        for _ in range(20 * PATIENCE):
            red, green, *_ = self.canvas.evaluate(read, [x - box["x"], y - box["y"]])
            if {"red": red - green, "green": green - red}[colour] > 30:
                return
            self.page.wait_for_timeout(50)
        raise AssertionError(f"The stage is not {colour} at {point}.")

    def click(self, point, holding=None):
        box, (x, y) = self.canvas.bounding_box(), self.on_screen(*point)
        self.canvas.click(position={"x": x - box["x"], "y": y - box["y"]}, modifiers=[holding] if holding else [])
        self.drawn()

    def drag(self, start, end):
        start, end = self.on_screen(*start), self.on_screen(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()
        self.drawn()

    def brush_over_the_disc(self):
        self.slide("Brush size", 160)
        self.drag(drawing.CENTRE, drawing.CENTRE)

    def select_by_brush(self):
        self.tool("Move")
        self.press("Fix mask")
        self.brush_over_the_disc()
        self.press("Arrange")
        expect(self.button("Flip")).to_be_visible()

    def erase(self, point, size=160):
        self.tool("Erase")
        self.press("Brush")
        self.slide("Brush size", size)
        self.drag((point[0] - 1, point[1]), (point[0] + 1, point[1]))

    def history(self):
        """The edits in effect, each as its name and its picture's id. An unfinished one has none."""
        self.drawn()
        read = "(frames) => frames.map((frame) => [frame.innerText, frame.querySelector('img')?.src.split('/').at(-2)])"
        return [tuple(frame) for frame in self.frames("History").evaluate_all(read)][1:]

    def names(self):
        return [name for name, _ in self.history()]

    def frames(self, group):
        return self.page.get_by_role("group", name=group).get_by_role("button")

    def finished(self):
        self.drawn()
        expect(self.page.locator(".strip button:disabled, .dock [role=progressbar]")).to_have_count(0)

    def download(self):
        """The picture on the stage, once there is one."""
        self.drawn()
        expect(self.page.locator("button[aria-label=Download]:enabled").or_(self.alert).first).to_be_visible()
        assert self.alert.all_inner_texts() == []
        with self.page.expect_download() as download:
            self.page.keyboard.press("Control+s")
        self.file_name = download.value.suggested_filename
        return Path(download.value.path()).read_bytes()

    def download_zip(self, button):
        """Its files, by name."""
        with self.page.expect_download() as download:
            self.press(button)
        with zipfile.ZipFile(download.value.path()) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.drawn()

    def refuses_download(self):
        self.drawn()
        expect(self.button("Download")).to_be_disabled()
        self.page.keyboard.press("Control+s")
        notice = self.page.locator(".notice", has_text="Nothing was downloaded")
        expect(notice).to_be_visible()
        notice.get_by_role("button").evaluate_all("(found) => found.forEach((button) => button.click())")
        self.drawn()

    def stage(self, size):
        """The canvas's own pixels where the picture is, at `size`."""
        self.drawn()
        camera, rect = (json.loads(self.canvas.get_attribute(f"data-{name}")) for name in ("camera", "rect"))
        assert (rect["width"], rect["height"]) == size
        left, top = (camera[axis] + rect[axis] * camera["scale"] for axis in "xy")
        read = """(canvas, [area, size]) => {
          const context = new OffscreenCanvas(...size).getContext("2d");
          context.drawImage(canvas, ...area.map((n) => n * devicePixelRatio), 0, 0, ...size);
          return btoa(Array.from(context.getImageData(0, 0, ...size).data, (n) => String.fromCharCode(n)).join(""));
        }"""
        pixels = self.canvas.evaluate(read, [[left, top, *(side * camera["scale"] for side in size)], list(size)])
        return np.frombuffer(base64.b64decode(pixels), np.uint8).reshape(size[1], size[0], 4)[..., :3]

    def command(self):
        self.press("Copy as command")
        expect(self.page.get_by_text("Copied.")).to_be_visible()
        command = self.page.evaluate("navigator.clipboard.readText()")
        self.page.locator(".notice", has_text="Copied.").get_by_role("button").click()
        return command

    @property
    def project_id(self):
        return re.search(r"photo=(\w+)", self.page.url)[1]

"""One browser tab, driven as a person would drive it."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.studio import drawing
from tests.studio.client import PATIENCE


class Tab:
    def __init__(self, page):
        self.page, self.canvas, self.alert = page, page.locator("canvas"), page.get_by_role("alert")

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
        read = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]"
        for _ in range(20 * PATIENCE):
            red, green, *_ = self.canvas.evaluate(read, [x - box["x"], y - box["y"]])
            if {"red": red - green, "green": green - red}[colour] > 30:
                return
            self.page.wait_for_timeout(50)
        raise AssertionError(f"The stage is not {colour} at {point}.")

    def click(self, point):
        self.page.mouse.click(*self.on_screen(*point))

    def drag(self, start, end):
        start, end = self.on_screen(*start), self.on_screen(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()
        self.drawn()

    def brush_over_the_disc(self):
        self.page.get_by_role("slider", name="Brush size").fill("160")
        self.drag(drawing.CENTRE, drawing.CENTRE)

    def select_by_brush(self):
        self.press("Fix mask")
        self.brush_over_the_disc()
        self.press("Arrange")
        expect(self.button("Flip")).to_be_visible()

    def download(self):
        """The result on the stage, once there is one."""
        self.drawn()
        expect(self.button("Continue from this").or_(self.alert)).to_be_visible()
        assert self.alert.all_inner_texts() == []
        with self.page.expect_download() as download:
            self.button("Download").click()
        return Path(download.value.path()).read_bytes()

    def command(self):
        self.press("Copy as command")
        expect(self.page.get_by_text("Copied.")).to_be_visible()
        command = self.page.evaluate("navigator.clipboard.readText()")
        self.page.locator(".notice", has_text="Copied.").get_by_role("button").click()
        return command

    @property
    def project_id(self):
        return re.search(r"photo=(\w+)", self.page.url)[1]

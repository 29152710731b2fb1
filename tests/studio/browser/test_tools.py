"""Each tool, in real Chromium."""

import shlex
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageOps
from playwright.sync_api import expect

from keepform.cli.main import keepform
from keepform.perception.segmentation import Segmenter, Selected
from keepform.results import Doubt
from keepform.studio import rendering, selector
from keepform.studio.editor import Editor
from tests.restoring.test_restore import LETTERS, PHOTO, PICTURE, TRUTH
from tests.studio import drawing
from tests.studio.client import PATIENCE, Project, until
from tests.studio.drawing import CENTRE, RADIUS, SECOND, image, middle, png, where

X, Y = CENTRE
AREA = np.count_nonzero(drawing.disc())


def saved_mask(tab):
    tab.finished()
    expect(tab.button("Download")).not_to_have_attribute("title", "The object is still being found.")
    with tab.page.expect_download() as download:
        tab.press("Save mask")
    return np.asarray(image(download.value.path().read_bytes()).convert("L")) > 127


def test_upload_click_drag_download_and_the_copied_command(studio, client, open_tab, written_by, gate, looking_ahead):
    tab = open_tab(studio.url)
    tab.give("Drop a photo", "disc.png", png(drawing.photo()))
    project = Project(client, tab.opened().project_id)
    until(lambda: [job for job in project.jobs() if (job["operation"], job["state"]) == ("look", "done")])
    tab.tool("Move")
    tab.click(CENTRE)
    expect(tab.button("Flip")).to_be_visible()
    tab.drag(CENTRE, (X + 70, Y - 15))
    tab.shows("red", (X + 70, Y - 15))
    tab.refuses_download()
    gate.set()
    downloaded, command = tab.download(), tab.command()
    tab.page.goto("about:blank")
    assert middle(where(downloaded)) == pytest.approx((X + 70, Y - 15), abs=1)
    assert where(downloaded).sum() == pytest.approx(AREA, rel=0.1)
    assert written_by(command) == downloaded
    assert "network" not in {job["lane"] for job in project.jobs()}


def test_clicks_add_to_subtract_from_narrow_and_erase(studio, client, open_tab):
    photo = drawing.disc(SECOND, on=drawing.photo(), colour=(30, 60, 230))
    photo = drawing.disc((X, Y - 8), 7, on=photo, colour=(250, 240, 40))
    tab = open_tab(f"{studio.url}?photo={client.start('discs.png', photo).id}").opened()
    tab.tool("Move")
    tab.give("Load mask", "mine.png", png(drawing.disc()))  # like an automatic selection, it has no clicks behind it
    expect(tab.button("Flip")).to_be_visible()
    tab.click(SECOND, "Shift")
    assert saved_mask(tab)[Y, [X, SECOND[0]]].all()
    tab.click(SECOND, "Alt")
    assert saved_mask(tab)[Y, [X, SECOND[0]]].tolist() == [True, False]
    tab.click((X, Y - 8))
    part = saved_mask(tab)
    assert part[Y - 8, X] and part.sum() < AREA / 2
    tab.tool("Erase")
    tab.page.mouse.dblclick(*tab.on_screen(*SECOND))
    erased = tab.download()
    assert where(erased)[Y + 8, X] and not where(erased, channel=2).any()
    assert tab.names() == ["Erase"]


def test_erase_then_grow_shrink_and_download_in_each_format(tab):
    tab.erase(CENTRE)
    assert not where(tab.download()).any()
    first = saved_mask(tab)
    tab.press("Grow")
    grown = saved_mask(tab)
    assert grown[first].all() and grown.sum() > 1.1 * first.sum()
    tab.press("Shrink", "Shrink")
    assert saved_mask(tab).sum() < first.sum()
    tab.press("Undo")
    assert tab.names() == ["Erase"]
    lossless = np.asarray(image(tab.download()), int)
    for format, suffix, error in (("JPEG", ".jpg", 3), ("WEBP", ".webp", 0)):
        tab.page.get_by_role("combobox", name="Format").select_option(format)
        saved = image(tab.download())
        assert (saved.format, tab.file_name.endswith(suffix)) == (format, True)
        assert np.abs(lossless - saved).mean() <= error


def test_a_drag_is_previewed_over_the_background(tab, project, gate):
    tab.select_by_brush()
    until(lambda: [job for job in project.jobs() if job["operation"] == "background" and job["result"]])
    tab.drag(CENTRE, (X + 70, Y))
    tab.shows("red", (X + 70, Y))
    until(lambda: tab.stage(drawing.SIZE)[Y, X, 1] > 100)  # grass, and not the dimmed disc
    assert tab.history() == [("Move", None)]


def test_handles_keys_undo_and_reload(tab):
    tab.select_by_brush()
    reach = 80 / (tab.on_screen(1, 0)[0] - tab.on_screen(0, 0)[0])  # the brush's radius, and so the box's
    tab.drag((X + reach, Y - reach), (X + 1.5 * reach, Y - 2 * reach))
    assert float(tab.field("Down").input_value()) == pytest.approx(-reach / 2, abs=1.5)  # it grew from its base
    tab.type("Down", 0)
    tab.drag((X, Y - (1.5 + 26 / 80) * reach), (X + 40, Y))
    assert float(tab.field("Scale").input_value()) == pytest.approx(150, abs=3)
    assert float(tab.field("Turn").input_value()) == pytest.approx(90, abs=2)
    for key in ("Shift+ArrowRight", "Shift+ArrowRight", "ArrowUp"):
        tab.canvas.press(key)
        tab.finished()
    moved = tab.download()
    assert middle(where(moved)) == pytest.approx((X + 40, Y - 2), abs=1.5)
    assert where(moved).sum() == pytest.approx(1.5**2 * AREA, rel=0.12)

    tab.page.keyboard.press("Control+z")
    expect(tab.field("Down")).to_have_value("0")
    tab.reload()
    expect(tab.field("Right")).to_have_value("40")
    tab.press("Redo")
    assert tab.download() == moved

    tab.press("Copy")  # of the moved object, in the result
    expect(tab.field("Scale")).to_have_value("100")
    assert where(tab.download()).sum() == pytest.approx(2 * where(moved).sum(), rel=0.1)
    assert tab.names() == ["Move", "Copy"]


def test_a_drag_moves_a_tiny_selection(tab):
    tab.tool("Move")
    tab.press("Fix mask")
    tab.slide("Brush size", 12)
    tab.click(CENTRE)
    tab.press("Arrange")
    tab.drag(CENTRE, (X + 50, Y))
    assert [tab.field(name).input_value() for name in ("Right", "Scale")] == ["50", "100"]


def test_delete_compare_and_reshape(tab):
    tab.select_by_brush()
    tab.page.keyboard.press("Delete")
    assert not where(tab.download()).any()
    tab.press("Before and after")
    tab.shows("red", CENTRE)
    tab.refuses_download()
    tab.click((5, Y))
    tab.shows("green", CENTRE)

    tab.press("Undo", "Reshape")
    tab.drag(CENTRE, (X + 25, Y))
    assert where(tab.download())[Y, X + RADIUS + 12]


def test_variations_tiles_and_an_extension(studio, client, open_tab):
    project = client.start("patchwork.png", drawing.patchwork())
    tab = open_tab(f"{studio.url}?photo={project.id}").opened()
    tab.tool("Tile")
    tab.press("Across", "Make a tile")
    tab.download()
    assert "--tile-axis x" in tab.command()
    tab.press("Undo")

    tab.tool("Vary")
    tab.press("2")
    tab.slide("Variety", 0.8)
    tab.page.route("**/jobs", lambda route: route.abort())  # so that, as after a restart, the server knows of none
    tab.button("Make variations").dblclick()
    tab.drawn()
    tab.page.unroute_all()
    tab.page.reload()
    expect(tab.button("Variation 2")).to_be_enabled()
    tab.finished()
    tab.refuses_download()
    assert [job["name"] for job in project.jobs()].count("Variation") == 2
    width = tab.button("Variation 1").bounding_box()["width"]
    tab.press("Zoom out")
    assert tab.button("Variation 1").bounding_box()["width"] == pytest.approx(0.8 * width, abs=1)
    tab.press("Variation 1")
    expect(tab.canvas).to_be_focused()
    first = tab.download()
    assert "--variety 0.8" in tab.command()
    tab.canvas.press("Escape")
    expect(tab.button("Variation 1")).to_be_focused()
    tab.press("Variation 2")
    second = tab.download()
    assert not np.array_equal(image(first), image(second))

    tab.tool("Extend")
    tab.drag((0, 60), (-20, 60))
    extended = image(tab.download())
    assert extended.size == (180, 120)
    assert np.array_equal(extended.crop((20, 0, 180, 120)), image(second))
    assert tab.names() == ["Variation", "Extend"]


def test_the_cursor_shows_what_a_click_takes_and_a_dab_takes_no_more(
    studio, project, open_tab, monkeypatch, looking_ahead
):
    def lit():
        brighter = tab.stage(drawing.SIZE)[..., 2] > np.asarray(drawing.photo())[..., 2].astype(int) + 25
        return brighter[Y + 11, X]

    def disc_at(launch, photo, point, alone):
        return np.asarray(drawing.disc(point, 6 if alone else RADIUS + 2)) > 0

    monkeypatch.setattr(selector, "_thing_at", disc_at)
    monkeypatch.setattr(Segmenter, "prepare", lambda segmenter: None)
    tab = open_tab(f"{studio.url}?photo={project.id}").opened()
    tab.page.mouse.move(*tab.on_screen(*CENTRE))
    until(lit)
    tab.press("Brush")
    tab.click(CENTRE)
    assert where(tab.download()).sum() > 0.7 * AREA
    tab.press("Undo", "Click")
    tab.click(CENTRE)
    assert not where(tab.download()).any()
    tab.tool("Move")
    tab.click(SECOND)
    whole = saved_mask(tab).sum()
    tab.click(SECOND)
    assert saved_mask(tab).sum() < whole / 5


def test_a_doubt_is_marked_until_it_is_redrawn_or_accepted(tab, answers, monkeypatch):
    answers.set()

    def doubtful(*arguments):
        monkeypatch.setattr(rendering, "render_unfitted", render)
        texts = "A seam. Use --at to avoid it.", "A smear."
        doubts = Doubt(texts[0], (X - 21, Y - 21, X + 21, Y + 21)), Doubt(texts[1], (100, 10, 120, 30))
        return replace(render(*arguments), report=texts, doubts=doubts)

    render = rendering.render_unfitted
    monkeypatch.setattr(rendering, "render_unfitted", doubtful)
    tab.erase(SECOND, size=20)
    expect(tab.page.locator("section", has_text="What was done").locator("p")).to_have_text(["A seam.", "A smear."])
    tab.page.get_by_role("group", name="A seam.").get_by_role("button", name="Redraw here").click()
    assert not where(tab.download()).any()
    assert tab.names() == ["Erase", "Redraw"]
    tab.press("It is fine")
    expect(tab.button("Redraw here")).to_have_count(0)


def test_extending_to_a_shape_keeps_the_photo_where_the_command_would(tab, monkeypatch):
    monkeypatch.setattr(rendering, "canvas_for", lambda scene, aspect, mask: (aspect, (0, 40)))  # cut at the bottom
    tab.tool("Extend")
    tab.press("1:1")
    assert image(tab.download()).crop((0, 40, 160, 160)).tobytes() == drawing.photo().tobytes()
    assert [tab.field(name).input_value() for name in ("Top", "Bottom")] == ["40", "0"]
    assert "--at 0,40" in tab.command() and "-extend-1x1-" in tab.file_name


def test_cutting_out_onto_transparency_and_then_onto_white(tab, monkeypatch):
    monkeypatch.setattr(
        Segmenter, "subject", lambda _: Selected(np.asarray(drawing.disc()) > 0, doubt=(30, 70, 60, 80))
    )
    tab.tool("Cut out")
    tab.press("Cut it out")
    alpha = np.asarray(image(tab.download()).getchannel("A")) > 127
    assert (alpha != (np.asarray(drawing.disc()) > 0)).sum() < 0.1 * AREA
    tab.press("Correct the selection", "Rub out")
    tab.drag((X - 20, Y + 12), (X + 20, Y + 12))
    tab.press("Shrink", "Result")
    assert [image(tab.download()).getpixel((X, y))[3] for y in (Y, Y + 12)] == [255, 0]
    tab.press("Undo", "Undo", "Selection")
    tab.shows("green", SECOND)
    tab.refuses_download()
    tab.page.keyboard.press("Escape")
    tab.erase((150, 10), size=20)
    tab.finished()

    tab.tool("Cut out")  # of a cut-out, which needs no selection
    tab.press("White")
    tab.type("Width", 200)
    tab.type("Height", 100)
    tab.press("Cut it out")
    tab.slide("Margin", 0.2)
    shot = tab.download()
    assert image(shot).getpixel((0, 0)) == (255, 255, 255)
    assert middle(where(shot)) == pytest.approx((99.5, 49.5), abs=1)
    assert where(shot).any(1).sum() == pytest.approx(60, abs=3)
    assert tab.names() == ["Cut out", "Erase", "Cut out"] and "--mask" not in tab.command()


def test_reframing_keeps_a_selection_whole_and_says_what_it_did(tab):
    tab.tool("Reframe")
    tab.give("Load mask", "mine.png", png(drawing.disc((140, Y))))  # grass, which a crop round the disc would lose
    expect(tab.button("Grow")).to_be_enabled()
    tab.press("9:16")
    tall = tab.download()
    assert image(tall).width / image(tall).height == pytest.approx(9 / 16, abs=0.01)
    selected = np.asarray(drawing.photo())[Y - 10 : Y + 10, 130:150]
    assert (sliding_window_view(np.asarray(image(tall)), selected.shape) == selected).all((3, 4, 5)).any()
    expect(tab.page.locator("section", has_text="What was done")).to_contain_text("at 9:16 is")
    tab.press("Framing 2")
    assert image(second := tab.download()) != image(tall) and "-n 2" in tab.command()
    tab.page.get_by_role("checkbox", name="Crop only").check()
    tab.download()
    tab.page.get_by_role("checkbox", name="Crop only").uncheck()
    tab.press("Framing 1")  # of the settings gone back to, and not of those in between
    assert tab.download() == tall
    tab.page.get_by_role("checkbox", name="Crop only").check()
    tall = tab.download()
    assert tall != second and "--crop" in tab.command()
    tab.type("Width", 99999)
    expect(tab.page.locator("section", has_text="exact size").get_by_role("alert")).to_contain_text("past the limit")
    assert tab.names() == ["Reframe 9:16"]
    tab.type("Width", 140)
    assert image(tab.download()).size == (140, image(tall).height)
    shapes = tab.download_zip("Download 2 shapes")
    assert [name.split("-")[-2] for name in shapes] == ["9x16", f"140x{image(tall).height}"]
    assert next(iter(shapes.values())) == tall


def test_a_tile_comes_with_its_maps(studio, client, open_tab, monkeypatch):
    def maps_wait(editor, launch, recipe, *more):
        assert not recipe.layer or resumed.wait(PATIENCE)
        return render(editor, launch, recipe, *more)

    resumed, render = threading.Event(), Editor._render
    monkeypatch.setattr(Editor, "_render", maps_wait)
    wall = ImageOps.mirror(drawing.patchwork())  # a picture of its own, with no other test's history
    project, inverse = client.start("wall.png", wall), ImageOps.invert(wall)
    tab = open_tab(f"{studio.url}?photo={project.id}").opened()
    tab.tool("Tile")
    tab.give("Add maps", "small.png", png(inverse.resize((80, 60))))
    expect(tab.page.locator("section", has_text="Add maps").get_by_role("alert")).to_contain_text("160 × 120")  # noqa: RUF001
    tab.give("Add maps", "rough.png", png(inverse))
    expect(tab.button("Remove rough.png")).to_be_visible()
    tab.page.get_by_role("checkbox").check()
    tab.type("Texture's scale", 80)
    tab.press("Make a tile")
    colour, name = np.asarray(image(tab.download()), int), tab.file_name
    assert [int(tab.field(side).input_value()) for side in ("Height", "Width")] == list(colour.shape[:2])
    assert "--scale 0.8" in tab.command()
    tab.press("Cancel")
    resumed.set()
    tab.press("Finish the set")
    tab.page.get_by_role("complementary").get_by_label("rough", exact=True).click()
    rough = np.asarray(image(tab.download()), int)
    assert tab.file_name == name.replace(".png", "-rough.png")
    assert np.abs(colour + rough - 255).mean() < 8 < colour.std()
    assert np.median(np.abs(tab.stage(rough.shape[1::-1]) - rough)) < 12
    tab.reload()
    assert list(tab.download_zip("Download the set")) == [name, tab.file_name]
    assert tab.names() == ["Tile"]


def test_restoring_any_number_of_pictures_from_one_true_photo(studio, client, open_tab):
    def error(content):
        return np.abs(np.asarray(image(content), int) - TRUTH)[LETTERS].mean()

    def sources():
        _, name, *words = shlex.split(tab.command())
        given = keepform.commands[name].make_context(name, words).params
        return [Path(given[role]).name for role in ("photo", "picture")]

    photo, picture = Image.fromarray(PHOTO), Image.fromarray(PICTURE)
    tab = open_tab(f"{studio.url}?photo={client.start('generated.png', picture).id}").opened()
    tab.tool("Restore")
    tab.give("Add pictures", "true.png", png(photo))
    tab.press("That is the true photo", "Brush over it")
    tab.refuses_download()
    tab.press("Restore it")
    assert error(tab.download()) < 0.6 * error(png(picture))
    expect(tab.page.locator("section", has_text="What was done")).to_contain_text("Restored")
    assert sources() == ["true.png", "generated.png"]
    tab.give("Add pictures", "second.png", png(picture))
    tab.press("Restore it")
    assert error(tab.download()) < 0.6 * error(png(picture))
    assert sources() == ["true.png", "second.png"] and tab.file_name.startswith("second-restore-")


def test_paint_and_stylize_keep_their_own_settings(tab):
    tab.tool("Paint")
    tab.press("Pick")
    tab.click(CENTRE)
    tab.slide("Brush size", 100)
    tab.slide("Follow the sketch", 0.9)
    tab.drag((115, 40), (120, 45))
    tab.field("Seed").fill("7")
    tab.page.keyboard.press("Control+Enter")
    assert where(tab.download())[42, 117]
    assert "--seed 7 --strength 0.9" in tab.command()

    tab.tool("Erase")
    tab.press("Brush")
    expect(tab.page.get_by_role("slider", name="Brush size")).to_have_value("36")
    tab.tool("Stylize")
    tab.give("Choose a second", "small.png", png(drawing.photo().resize((64, 48))))
    tab.press("This photo", "Repaint")
    assert image(tab.download()).size == (64, 48)
    assert "--strength" not in tab.command()


def test_placing_two_objects_and_changing_a_control(tab, answers):
    tab.tool("Place")
    for count, name in enumerate(("blue.png", "other.png"), 2):  # the second before the first is found
        tab.give("Choose the object", name, png(drawing.cut_out()))
        expect(tab.frames("History")).to_have_count(count)
    answers.set()
    expect(tab.page.get_by_role("slider", name="Match the light")).to_be_visible()
    tab.finished()
    tab.keys("Escape")
    tab.drag((80, 75), (125, 40))
    both = tab.download()
    assert where(both, channel=2)[[40, 75], [125, 80]].all()
    assert middle(where(both, channel=2)[:, 106:])[1] == pytest.approx(40, abs=3)
    tab.page.get_by_role("checkbox").uncheck()
    assert image(tab.download()) != image(both) and "--no-shadow" in tab.command()
    tab.type("Height", 0)
    expect(tab.alert).to_contain_text("The scale")
    tab.canvas.press("Delete")
    assert where(tab.download(), channel=2)[[40, 75], [125, 80]].tolist() == [False, True]


def test_harmonizing_two_objects_of_a_composite(tab):
    def changes():
        return (np.asarray(image(tab.download())) != np.asarray(composite)).any(2)

    tab.tool("Harmonize")
    composite = drawing.disc(SECOND, on=drawing.disc(on=drawing.photo(), colour=(30, 60, 230)), colour=(30, 60, 230))
    tab.give("Choose a composite", "pasted.png", png(composite))
    expect(tab.page.get_by_text("pasted.png")).to_be_visible()
    tab.press("A painting", "Brush")
    tab.brush_over_the_disc()
    tab.refuses_download()
    tab.press("Blend it in")
    assert middle(changes()) == pytest.approx(CENTRE, abs=2)
    tab.slide("Strength", 0.9)
    tab.download()
    assert "--strength 0.9 --medium painting" in (command := tab.command())
    assert Path(shlex.split(command)[2]).name == "pasted.png"  # its own scene
    tab.give("Load mask", "second.png", png(drawing.disc(SECOND)))
    tab.press("Blend it in")
    assert changes()[Y, [X, SECOND[0]]].all()
    assert tab.names() == ["Harmonize"] * 2


def test_words_restyle_a_region_of_the_picture_and_esc_leaves_them_running(tab, monkeypatch):
    resumed, render = threading.Event(), Editor._render
    monkeypatch.setattr(Editor, "_render", lambda *arguments: resumed.wait(PATIENCE) and render(*arguments))
    tab.tool("Text")
    tab.page.get_by_role("textbox", name="Words").fill("black and\nwhite")
    tab.press("Region", "Brush")
    tab.slide("Brush size", 100)
    tab.canvas.press("Enter")  # a dab where the keys aim: the middle of the stage
    tab.press("Render")
    tab.keys("Escape")
    assert tab.history() == [("Text", None)]
    resumed.set()
    changed = (np.asarray(image(tab.download())) != np.asarray(drawing.photo())).any(2)
    assert middle(changed) == pytest.approx((80, 60), abs=5) and changed.mean() < 0.2
    assert "--text 'black and white'" in tab.command()


def test_words_that_wait_for_a_region_leave_the_last_ones_in_the_picture(tab):
    tab.tool("Text")
    tab.press("sepia", "Region", "night")
    assert tab.names() == ["Text"]
    tab.finished()


def test_errors_stand_at_their_control_and_file_names_stay_text(studio, open_tab):
    tab, name = open_tab(studio.url), "<img src=x class=planted>.png"
    tab.give("Drop a photo", name, b"not a picture at all")
    expect(tab.alert).to_contain_text(f"{name} is not a readable JPEG")
    tab.give("Drop a photo", name, png(drawing.photo()))
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(name)
    tab.select_by_brush()
    tab.type("Right", 900)
    expect(tab.page.locator("section", has_text="Position").get_by_role("alert")).to_contain_text("off the picture")
    expect(tab.field("Right")).to_have_value("0")
    assert (tab.alert.count(), tab.history(), tab.page.locator(".planted").count()) == (1, [], 0)
    tab.tool("Subject")
    expect(tab.page.get_by_role("complementary")).to_contain_text("keepform studio --backbone")


def test_a_dropped_folder_is_named(studio, open_tab, tmp_path):
    tab = open_tab(studio.url)
    expect(tab.page.get_by_text("Drop a photo here")).to_be_visible()
    session, dragged = tab.page.context.new_cdp_session(tab.page), {"items": [], "files": [str(tmp_path)]}
    for kind in ("dragEnter", "dragOver", "drop"):
        event = {"type": kind, "x": 300, "y": 300, "data": dragged | {"dragOperationsMask": 1}}
        session.send("Input.dispatchDragEvent", event)
    expect(tab.alert).to_contain_text(f"{tmp_path.name} is a folder")


def test_every_tool_fits_a_small_screen_and_has_a_key(tab):
    tab.page.set_viewport_size({"width": 1024, "height": 600})
    tools = tab.page.get_by_role("navigation", name="Tools").get_by_role("button")
    expect(tools).to_have_count(14)
    expect(tools.first).to_have_text("Erase")
    for tool in tools.all():
        tab.page.keyboard.press(tool.get_attribute("title")[-2].lower())
        expect(tool).to_have_attribute("aria-pressed", "true")
        for needed in (tool, tab.page.locator(".panel footer"), tab.button("Download")):
            box = needed.bounding_box()
            assert box["x"] + box["width"] <= 1024 and box["y"] + box["height"] <= 600

"""Any command on a folder of photos."""

import gc
import re
import shutil
import socket
import subprocess
import sys
import threading
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import keepform
from keepform.api.call import Call
from keepform.errors import NothingFound
from keepform.files.masks import mask_picture
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.models import DEFAULTS
from keepform.progress import warn
from keepform.runner import Runner

SHIFTS = {"a": 0, "b": 30, "c": 60}


@pytest.fixture
def shoot(toy, toy_files):
    """in/ has the toy in three places, and masks/ has its masks under the names that people give them."""
    for folder in ("in", "masks"):
        Path(folder).mkdir()
    for (name, shift), mask in zip(SHIFTS.items(), ("a-mask.png", "B_mask.bmp", "c.png"), strict=True):
        Image.fromarray(np.roll(toy.pixels, shift, 1)).save(f"in/{name}.png")
        Image.fromarray(np.roll(toy.mask, shift, 1)).save(f"masks/{mask}")


@pytest.fixture
def worked(monkeypatch):
    """The names of the photos on which an operation has run."""
    names, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda self, recipe: names.append(self.scene.photo.name) or run(self, recipe))
    return names


def written(folder="out"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*"))


def test_each_photo_gets_the_mask_of_its_name_and_the_file_that_it_would_get_alone(shoot, toy, cli):
    run = cli("remove", "in", "--mask", "masks")
    assert (run.status, run.out.split()) == (0, [str(Path("out", f"{name}-remove.png")) for name in SHIFTS])
    for name, shift in SHIFTS.items():
        alone = keepform.remove(f"in/{name}.png", np.roll(toy.mask, shift, 1))
        assert Path(f"out/{name}-remove.png").read_bytes() == alone.png()


@pytest.mark.parametrize(
    ("command", "endings"),
    [
        ("mask in --mask masks", ["-mask-overlay.png", "-mask.png"]),
        ("move in --mask masks --by 20,0 --copy", ["-move.png"]),
        ("reshape in --mask masks --to masks", ["-reshape.png"]),
        ("remove in --mask mask.png", ["-remove.png"]),
        ("place toy.png in --mask masks", ["-place.png"]),
        ("place in toy.png --mask mask.png", ["-place.png"]),
        ("fit in --fit-steps 2 -o out", [".safetensors"]),
        ("fit in --mask masks --fit-steps 2 -o out", [".safetensors"]),
        ("fit in --mask masks --preset compact --fit-steps 2 -o out", [".safetensors"]),
        ("cutout in --mask masks", ["-cutout.png"]),
        ("harmonize in --mask masks", ["-harmonize.png"]),
    ],
)
def test_commands_name_their_files_after_the_folders_photos_and_a_rerun_rewrites_none(shoot, cli, command, endings):
    first = cli(*command.split())
    assert (first.status, written()) == (0, [name + ending for name in SHIFTS for ending in endings])
    before = [path.stat().st_ino for path in Path("out").iterdir()]
    again = cli(*command.split())
    assert (again.status, again.out, f"Kept {3 * len(endings)} finished" in again.err) == (0, first.out, True)
    assert [path.stat().st_ino for path in Path("out").iterdir()] == before


def test_bad_files_are_listed_at_the_end_and_a_rerun_does_only_what_is_left(shoot, cli, worked):
    Path("in/a.png").write_bytes(Path("in/a.png").read_bytes()[:900])
    Path("masks/B_mask.bmp").rename("b.bmp")
    run = cli("remove", "in", "--mask", "masks")
    heading, first, second = run.err[run.err.index("Error:") :].splitlines()
    assert (run.status, run.out.strip(), written()) == (2, str(Path("out/c-remove.png")), ["c-remove.png"])
    assert "2 of 3 photos failed" in heading and "a.png is truncated" in first and "no mask for" in second
    shutil.copy("toy.png", "in/a.png")
    Path("b.bmp").rename("masks/b.bmp")
    assert (cli("remove", "in", "--mask", "masks").status, worked) == (0, ["c.png", "a.png", "b.png"])
    assert (cli("remove", "in", "--mask", "masks", "--force").status, len(worked)) == (0, 6)


@pytest.mark.parametrize("change", ["photo", "mask", "seed", "foreign", "cut short"])
def test_a_file_made_otherwise_is_neither_taken_for_finished_nor_replaced(shoot, toy, change):
    keepform.remove("in/b.png", "masks/B_mask.bmp", output="out", seed=int(change == "seed"))
    result = Path("out/b-remove.png")
    if change == "photo":
        Image.fromarray(np.roll(toy.pixels, 31, 1)).save("in/b.png")
    elif change == "mask":
        Image.fromarray(np.roll(toy.mask, 31, 1)).save("masks/B_mask.bmp")
    elif change != "seed":
        result.write_bytes(Path("toy.png").read_bytes() if change == "foreign" else result.read_bytes()[:-500])
    before = result.read_bytes()
    with pytest.raises(keepform.FolderError, match=r"b-remove\.png already exists") as caught:
        keepform.remove("in", "masks", output="out")
    assert (list(caught.value.failures), len(caught.value.results)) == ([Path("in/b.png")], 2)
    assert result.read_bytes() == before


def test_generate_keeps_its_layout_and_makes_only_the_missing_pictures(toy_files, cli, worked):
    Path("in").mkdir()
    for name in ("a.png", "a.jpg"):
        shutil.copy("toy.png", f"in/{name}")
    Path("in/0.jpg").write_text("broken")
    run = cli("generate", "in", "-n", 1, "--fit-steps", 2)
    assert (run.status, "1 of 3 photos failed" in run.err) == (2, True)
    assert written() == ["a.jpg", "a.jpg/a-seed0-0.png", "a.png", "a.png/a-seed0-0.png"]
    Path("in/0.jpg").unlink()
    results = keepform.generate("in", 2, fit_steps=2, output="out")
    assert ([result.record.settings["index"] for result in results], len(worked)) == ([0, 1, 0, 1], 4)


def test_masks_and_results_among_the_photos_are_not_photos(shoot, cli):
    for name in ("a-mask.png", "B_mask.bmp"):
        Path("masks", name).rename(f"in/{name}")
    Path("in/c.png").unlink()
    for _ in range(2):
        run = cli("remove", "in", "--mask", "in", "-o", "in")
        assert (run.status, [Path(line).name for line in run.out.split()]) == (0, ["a-remove.png", "b-remove.png"])


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("", "Say which object"),
        ("--mask absent.png", "absent.png does not exist"),
        ("--mask masks -o a.png", "-o a.png is a file"),
        ("--mask masks -o toy.png/out", "not a writable folder"),
        ("--mask masks --fit-steps 0", "--fit-steps 0"),
        ("--mask masks --model a.safetensors", "--model belongs to one photo"),
    ],
)
def test_what_is_wrong_for_every_photo_is_said_once(shoot, cli, flags, named):
    run = cli("remove", "in", *flags.split())
    assert (run.status, run.err.count(named), "Photo 2" in run.err, Path("out").exists()) == (2, 1, False, False)


def test_harmonize_without_a_selection_stops_at_the_first_photo(shoot, cli):
    run = cli("harmonize", "in")
    assert (run.status, "Say which object" in run.err, "Photo 2" in run.err) == (2, True, False)


def test_an_unforeseen_fault_fails_one_photo_but_a_listener_cancels_all(shoot, monkeypatch):
    run = Runner.run
    monkeypatch.setattr(Runner, "run", lambda self, recipe: [][0] if self.scene.photo.name < "b" else run(self, recipe))
    with pytest.raises(keepform.FolderError, match=r"1 of 3 (.|\n)*a\.png: IndexError"):
        keepform.remove("in", "masks")

    def cancel(step):
        if step.total:
            raise LookupError("cancelled")

    with pytest.raises(LookupError, match="cancelled"):
        keepform.outpaint("in", (200, 120), progress=cancel)


def test_written_results_hold_no_pixels_and_still_give_them(shoot, toy):
    expected = keepform.remove("in", "masks")
    tracemalloc.start()
    results = keepform.remove("in", "masks", output="out")
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < toy.pixels.nbytes
    assert all(np.array_equal(ours, theirs) for ours, theirs in zip(results, expected, strict=True))
    assert results[0].save("copy.png").path.read_bytes() == results[0].path.read_bytes()


def test_each_shard_does_the_photos_of_its_names_and_fails_with_its_own_bad_files(shoot, cli, monkeypatch, worked):
    Path("in/a.png").write_text("broken")
    monkeypatch.setattr("keepform.shards.STARTED_WITHIN", 0)
    monkeypatch.setenv("WORLD_SIZE", "4")
    runs = []
    for rank in range(4):
        monkeypatch.setenv("RANK", str(rank))
        runs.append(cli("remove", "in", "--mask", "mask.png"))
        shutil.copy("toy.png", f"in/0{rank}.png")  # which moves every position in the listing
    assert sorted(name for name in worked if name[0] != "0") == ["b.png", "c.png"]
    assert [(run.status, "a.png is not a readable" in run.err) for run in runs if run.status] == [(2, True)]
    assert [name for name in written() if name[0] != "0"] == ["b-remove.png", "c-remove.png"]


def test_under_torchrun_a_bad_file_stops_no_other_process(shoot):
    """It ends every process as soon as one fails."""
    Path("in/b.png").write_text("broken")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    Path("run.py").write_text("import keepform.shards as s, keepform.cli.main as c; s.STARTED_WITHIN = 3; c.process()")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]
    command = ["--master-port", port, "run.py", "remove", "in", "--mask", "masks"]
    run = subprocess.run([*launch, *command], capture_output=True, text=True)
    assert (run.returncode != 0, "b.png is not a readable" in run.stderr) == (True, True)
    assert [name for name in written() if name[0] != "."] == ["a-remove.png", "c-remove.png"]


def test_every_file_is_done_or_named_with_the_reason(toy_files, cli):
    Path("in/later").mkdir(parents=True)
    names = ["logo.jpg", "logo.png", "logo.png.webp", "sleep-mask.jpg", "sleep.jpg"]
    for name in names:
        Image.open("toy.png").save(f"in/{name}")
    Path("in/shot.cr2").write_text("raw")
    run = cli("cutout", "in", "--mask", "mask.png")
    assert (run.status, len(run.out.split()), len(written())) == (0, 5, 5)
    assert re.search(r"subfolder.*: later\.", run.err) and re.search(r"RAW.*: shot\.cr2\.", run.err)
    with pytest.warns(UserWarning, match="later|shot") as caught:
        keepform.cutout("in", "mask.png", output="out")
    assert len(caught) == 2


def test_a_run_ends_with_the_pictures_to_check(shoot, toy, cli):
    Image.fromarray(np.pad(np.ones((16, 16), bool), ((64, 40), (72, 72)))).save("masks/B_mask.bmp")
    run = cli("cutout", "in", "--mask", "masks", "--size", "64x64")
    heading, doubt = run.err.splitlines()[-2:]
    assert heading == "Check 1 of the 3 results:"
    assert doubt.startswith(f"  {Path('out/b-cutout.png')}: The subject of b.png is enlarged")


def test_a_photo_with_nothing_to_find_is_passed_on_without_its_position(shoot, toy, cli, monkeypatch):
    def selected(self, *arguments, **keywords):
        if self.scene.photo.name == "b.png":
            raise NothingFound("--find toy: none in b.png.")
        return {"mask": mask_picture(toy.mask)}

    monkeypatch.setattr(Call, "selected", selected)
    tags = Image.Exif()
    tags.get_ifd(0x8825).update({1: "N", 2: (48.0, 51.0, 30.0)})
    Image.fromarray(toy.pixels).save("in/b.png", exif=tags)
    first, again = (cli("remove", "in", "--find", "toy") for _ in range(2))
    assert (first.status, written()) == (0, [f"{name}-remove.png" for name in SHIFTS])
    assert first.err.splitlines()[-1] == "Passed on unchanged, as --find found nothing: b.png."
    assert (again.status, "Kept 3 finished" in again.err) == (0, True)
    passed = Image.open("out/b-remove.png")
    assert np.array_equal(passed, toy.pixels) and not passed.getexif().get_ifd(0x8825)
    assert cli("remove", "in/b.png", "--find", "toy", "-o", "alone.png").status == 2
    replays = keepform.replay("out", photo="in")
    assert [one.record.operation for one in replays] == ["remove", "unchanged", "remove"]
    assert np.array_equal(replays[1], toy.pixels)
    for _ in range(2):  # beside the photos, a rerun must not take it for one of them
        assert cli("remove", "in", "--find", "toy", "-o", "in").status == 0
    assert len(written("in")) == 6


def test_without_a_listener_a_remark_on_every_photo_is_one_warning(shoot, monkeypatch):
    outcome = Runner.outcome
    monkeypatch.setattr(Runner, "outcome", lambda *given: warn(given[0].scene.progress, "No model.") or outcome(*given))
    with pytest.warns(UserWarning, match="No model") as caught:
        keepform.cutout("in", "masks")
    assert len(caught) == 1


def test_without_a_listener_doing_only_a_share_is_a_warning(shoot, monkeypatch):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.warns(UserWarning, match="Process 1 of 2") as caught:
        results = keepform.cutout("in", "masks")
    assert f"does {len(results)} of the 3" in str(caught[0].message)


def test_a_rerun_under_another_key_says_so(shoot, monkeypatch, tmp_path):
    monkeypatch.setattr("keepform.results.owner.key_file", lambda: tmp_path / "absent.key")
    monkeypatch.setenv("KEEPFORM_KEY", "a" * 32)
    keepform.cutout("in", "masks", output="out")
    monkeypatch.setenv("KEEPFORM_KEY", "b" * 32)
    with pytest.raises(keepform.FolderError, match="set KEEPFORM_KEY"):
        keepform.cutout("in", "masks", output="out")


def test_later_photos_run_side_by_side_and_are_told_in_order(shoot, cli, monkeypatch):
    both, outcome = threading.Barrier(2, timeout=60), Runner.outcome

    def meeting(self, recipe):
        if self.scene.photo.name != "a.png":
            both.wait()
        return replace(outcome(self, recipe), report=[f"Made {self.scene.photo.name}"])

    monkeypatch.setattr(Runner, "outcome", meeting)
    monkeypatch.setattr("keepform.api.folders.AT_ONCE", 2)
    run = cli("cutout", "in", "--mask", "masks")
    assert run.status == 0
    assert re.findall(r"(Photo|Made) .*(\w)\.png", run.err) == [(word, x) for x in "abc" for word in ("Photo", "Made")]


@pytest.mark.parametrize("change", ["author", "keep_text"])
def test_a_result_with_other_metadata_is_not_kept(shoot, change):
    def save(author):
        tags = Image.Exif()
        tags.update({0x013B: author, 0x010E: "A toy"})
        Image.open("toy.png").save("in/a.png", exif=tags)

    save("Ann")
    keepform.remove("in", "masks", output="out")
    keepform.replay("out", photo="in", output="again")
    save("Bea" if change == "author" else "Ann")
    options = {"keep_text": change == "keep_text"}
    with pytest.raises(keepform.FolderError, match=r"a-remove\.png already exists"):
        keepform.remove("in", "masks", output="out", **options)
    with pytest.raises(keepform.FolderError, match=r"a-remove-replay\.png already exists"):
        keepform.replay("out", photo="in", output="again", **options)


@pytest.fixture
def offline(monkeypatch):
    """No default model can be had, until one is taken off this list."""
    lacking = DEFAULTS.keys() - {"reader"}  # which ships with keepform
    monkeypatch.setattr(Analyst, "lettering", [], raising=False)

    def model(self, role):
        self._had[role] = role not in lacking
        return self.models.get(role) if self._had[role] else None

    monkeypatch.setattr(Analyst, "model", model)
    return lacking


@pytest.mark.parametrize("command", ["reframe in --aspect 1:1", "outpaint in --size 180x120"])
def test_without_the_detector_a_new_frame_stops_at_once_and_names_the_way_on(shoot, cli, offline, command):
    run = cli(*command.split(), "--analysis")
    assert (run.status, "--no-analysis" in run.err, "Photo 2" in run.err) == (2, True, False)
    assert not Path("out").exists()
    assert cli(*command.replace(" in ", " toy.png ").split(), "--no-analysis").status == 0


def test_variations_run_offline_and_are_kept_only_while_their_models_are_missing(toy_files, cli, offline, worked):
    Path("in").mkdir()
    shutil.copy("toy.png", "in/a.png")
    command = ["generate", "in", "-n", 1, "--fit-steps", 2, "--analysis"]
    assert ([cli(*command).status for _ in range(2)], worked) == ([0, 0], ["a.png"])
    offline.remove("detector")
    run = cli(*command)
    assert (run.status, "already exists" in run.err, "Kept" in run.err) == (2, True, False)


def test_a_result_that_names_a_retired_model_is_kept(toy_files, cli, offline, worked, monkeypatch):
    Path("in").mkdir()
    shutil.copy("toy.png", "in/a.png")
    command = ["generate", "in", "-n", 1, "--variety", 0, "--analysis"]
    with monkeypatch.context() as earlier:
        ran = Analyst.ran
        earlier.setattr(Analyst, "ran", property(lambda self: ran.fget(self) | {"classifier": "some/classifier"}))
        assert cli(*command).status == 0
    assert (cli(*command).status, worked) == (0, ["a.png"])


def test_ctrl_c_inside_a_wait_is_an_interruption_like_any_other(toy_files, cli, monkeypatch):
    def waiting(*_):
        try:
            raise KeyboardInterrupt
        finally:
            threading.Lock().release()

    monkeypatch.setattr(Runner, "outcome", waiting)
    assert cli("cutout", "toy.png", "--mask", "mask.png").status == 130


def test_replay_finds_the_variations_of_a_folder(shoot, cli):
    Path("in/c.png").unlink()
    made = keepform.generate("in", 1, fit_steps=2, output="out")
    shutil.copy("toy.png", "out/stray.png")
    run = cli("replay", "out", "--photo", "in", "-o", "again")
    assert run.out.split() == [str(Path(f"again/{name}/{name}-seed0-0-replay.png")) for name in "ab"]
    assert all(np.array_equal(Image.open(path), one) for path, one in zip(run.out.split(), made, strict=True))
    assert re.findall("Left out.*", run.err) == ["Left out, as carrying no recipe: stray.png."]
    assert [len(cli("replay", "out", "--photo", "in", "-o", "out").out.split()) for _ in range(2)] == [2, 2]

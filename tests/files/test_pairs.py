import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from keepform.errors import InputError
from keepform.files.pairs import Pair, check_pairs, iter_pairs, read_pairs, writing_pairs

FIRST = '{"source": "a.png", "target": "views/b.png", "prompt": "a can, 横越"}'
SECOND = '{"prompt": "", "target": "a.png", "source": "views/b.png"}'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    (folder / "views").mkdir()
    for name in ("a.png", "views/b.png"):
        Image.new("RGB", (16, 16)).save(folder / name)
    (folder / "notes.png").write_text("not a picture")
    return folder


def saved(folder, text, encoding="utf-8"):
    (folder / "pairs.jsonl").write_bytes(text.encode(encoding))
    return folder / "pairs.jsonl"


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n{SECOND}\n",
        f"\ufeff{FIRST}\r\n{SECOND}\r\n",
        f"{FIRST}\r{SECOND}",
        f"\n \t\n  {FIRST}  \n\n\n{SECOND}\n\n",
        f"\ufeff{FIRST}\n\ufeff{SECOND}\n",
        f"{FIRST}\n{SECOND}\n".replace("/", "\\\\"),
    ],
    ids=["clean", "bom-crlf", "cr", "blank-lines", "joined-files", "backslashes"],
)
def test_files_as_people_save_them_read_the_same(folder, text):
    a, b = folder / "a.png", folder / "views/b.png"
    assert read_pairs(saved(folder, text)) == [Pair(a, b, "a can, 横越"), Pair(b, a, "")]


def test_absolute_paths_and_other_keys_are_kept(folder, tmp_path):
    row = {"source": str(folder / "a.png"), "target": str(folder / "a.png"), "prompt": "p", "licence": "CC0"}
    [pair] = read_pairs(saved(tmp_path, "\n" + json.dumps(row)))
    assert (pair.source, pair.notes) == (folder / "a.png", {"licence": "CC0"})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (FIRST[:-9], "not JSON"),
        ('["a.png", "b.png"]', "not a JSON object"),
        ('{"source": "a.png", "prompt": "p"}', '"target" is missing'),
        ('{"source": null, "target": "a.png", "prompt": "p"}', '"source" is null'),
        ('{"source": "a.png", "target": " ", "prompt": "p"}', '"target" is " "'),
        ('{"source": "a.png", "target": "a.png", "prompt": 7}', '"prompt" is 7'),
        (FIRST.replace("a.png", "gone.png"), "gone.png does not exist"),
        (FIRST.replace("a.png", "notes.png"), "notes.png is not a readable"),
        (FIRST.replace("a.png", "views"), "Cannot read"),
    ],
)
def test_a_fault_is_named_by_the_line_an_editor_shows(folder, row, cause):
    with pytest.raises(InputError, match=f"pairs.jsonl, line 3: .*{cause}"):
        read_pairs(saved(folder, f"{FIRST}\r\n\r\n{row}\r\n{SECOND}"))


def test_several_faults_are_named_at_once_but_not_thousands(folder):
    with pytest.raises(InputError) as error:
        check_pairs(saved(folder, "oops\n" * 1000))
    assert "line 10:" in str(error.value)
    assert "line 11:" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("\n\n", "utf-8", "holds no pairs"),
        (FIRST, "utf-16", "UTF-8"),
        (SECOND, "utf-16-le", "UTF-8"),
        (FIRST, "gbk", "UTF-8"),
    ],
)
def test_unusable_files_name_their_cause(folder, text, encoding, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(saved(folder, text, encoding))


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('\n\r\u2028"\\\udce9')), min_size=1))
def test_what_is_written_reads_back(folder, prompts):
    pairs = [Pair(folder / "a.png", folder / "views/b.png", prompt.strip()) for prompt in prompts]
    with writing_pairs(folder / "written.jsonl", force=True) as add:
        for pair in pairs:
            add(pair)
    assert read_pairs(folder / "written.jsonl") == pairs


def test_written_paths_are_relative_and_survive_a_linked_folder(folder, tmp_path):
    (tmp_path / "deep/down").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep/down")
    with writing_pairs(tmp_path / "link/pairs.jsonl") as add:
        add(Pair(folder / "a.png", folder / "views/b.png", "p"))
    assert not Path(json.loads((tmp_path / "link/pairs.jsonl").read_text())["source"]).is_absolute()
    assert read_pairs(tmp_path / "link/pairs.jsonl")[0].source.samefile(folder / "a.png")


def test_streaming_holds_one_row_at_a_time(folder):
    path = saved(folder, (FIRST.replace("a can", "x" * 2000) + "\n") * 2000)
    tracemalloc.start()
    count = sum(1 for _ in iter_pairs(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000
    assert peak < path.stat().st_size / 2

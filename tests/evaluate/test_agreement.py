import json

import pytest

from keepform import evaluate
from keepform.errors import InputError
from keepform.evaluate.report import Report
from keepform.evaluate.rows import Row

# People prefer a, a, b, b. `sharp` says a, a, b, a: observed 3/4, chance 1/2, so kappa is 1/2.
VOTES = "a,b,preferred\n1.png,2.png,a\n1.png,3.png,a\n4.png,1.png,b\n2.png,3.png,b\n"
SCORES = "picture,sharp\n1.png,0.9\n2.png,0.6\n3.png,0.5\n4.png,0.1\n"


@pytest.fixture
def agree(tmp_path):
    def run(votes=VOTES, scores=SCORES, **flags):
        for name, text in {"votes.csv": votes, "scores.csv": scores}.items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return evaluate.agreement(tmp_path / "votes.csv", tmp_path / "scores.csv", **flags)

    return run


@pytest.mark.parametrize(
    "votes",
    [
        VOTES,
        "\ufeff" + VOTES.replace("\n", "\r\n"),
        "Our study;;\n\n" + VOTES.replace(",", ";") + ";;\n",
        VOTES.replace(",", "\t").replace("a\tb\tpreferred", '"A"\t"B"\t"Preferred"'),
        VOTES.replace(",", " , ").replace(", a\n", ", A\n"),
        VOTES.replace("1.png,b", "1.png,1.png"),
        "".join(f"voter,{line},\n" for line in VOTES.splitlines()),
    ],
)
def test_votes_as_people_save_them(agree, votes):
    assert agree(votes).scores == {"votes": 4, "pairs": 4, "agreement": 0.75, "kappa": 0.5}


def test_a_pairs_votes_are_settled_by_majority_whichever_way_round(agree):
    assert agree(VOTES + "3.png,2.png,b\n2.png,3.png,a\n").scores == {
        "votes": 6,
        "pairs": 4,
        "agreement": 1,
        "kappa": 1,
    }


def test_split_votes_and_close_scores_are_ties(agree):
    split = VOTES + "2.png,3.png,a\n"
    assert (agree(split)["agreement"], agree(split, tie_within=0.15)["agreement"]) == (0.75, 1)


def test_a_column_of_remarks_is_no_metric(agree):
    scores = SCORES.replace("\n", ",looked at twice\n").replace("looked at twice", "remarks", 1)
    assert [row.name for row in agree(scores=scores).rows] == ["sharp"]


def test_direction_and_missing_scores(agree):
    assert agree(lower_is_better=["sharp"])["kappa"] == -0.5
    report = agree(scores=SCORES.replace("0.5", ""))
    assert (report["pairs"], report["agreement"]) == (2, 1)
    assert "2 of 4 pairs lack a score" in report.notes[0]


def test_two_methods_reports_with_the_same_picture_names(cli, tmp_path):
    for method, sifids in {"ours": (0.1, 0.5), "theirs": (0.2, 0.3)}.items():
        rows = [Row(f"{number}.png", {"sifid": value, "structure": value}) for number, value in enumerate(sifids)]
        Report("variations", {}, rows).save(tmp_path / f"{method}.json")
    votes, reports = tmp_path / "votes.csv", [tmp_path / "ours.json", tmp_path / "theirs.json"]
    votes.write_text("a,b,preferred\nours/0.png,theirs/0.png,a\nours\\1.png,theirs\\1.png,b\n")
    result = cli("evaluate", "agreement", votes, *reports, "--json", "-o", tmp_path / "page.html")
    assert {row["name"]: row["kappa"] for row in json.loads(result.out)["rows"]} == {"sifid": 1, "structure": -1}
    assert "-1.000" in (tmp_path / "page.html").read_text(encoding="utf-8")

    votes.write_text("a,b,preferred\n0.png,1.png,a\n")
    assert "Write ours/0.png or theirs/0.png" in cli("evaluate", "agreement", votes, *reports).err


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"votes": VOTES + "\n1.png,4.png,maybe\n"}, r"votes.csv, line 7: .*'maybe'"),
        ({"votes": VOTES + "1.png,9.png,a\n"}, r"line 6: there are no scores for 9.png"),
        ({"votes": VOTES + "1.png,1.png,a\n"}, r"line 6: .* two different"),
        ({"votes": "a,b,preferred\nb,a,a\n"}, "a column or a picture"),
        ({"votes": "left,right\n1,2\n"}, "a, b, preferred"),
        ({"votes": "a,b,preferred\n"}, "no rows"),
        ({"votes": VOTES.encode("utf-16")}, "UTF-8"),
        ({"scores": SCORES.replace(",", ";").replace("0.6", "0,6")}, r"scores.csv, line 3: sharp is '0,6'"),
        ({"scores": SCORES.replace("0.6", "0,6")}, "line 3 has more cells"),
        ({"scores": SCORES + "1.png,0.2\n"}, "line 6: 1.png already has other scores"),
        ({"metrics": ["musiq"]}, "no metric musiq"),
    ],
)
def test_bad_input_is_named(agree, inputs, message):
    with pytest.raises(InputError, match=message):
        agree(**inputs)

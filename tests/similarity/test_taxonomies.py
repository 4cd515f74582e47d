import gzip
import hashlib
import math
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import combinations

import pandas as pd
import pytest

from termwise import InputError, UnknownTermWarning
from termwise.similarity import measure
from termwise.similarity.taxonomy import wordnet

TREES = (
    "Heart Diseases;C14\nStroke;C14.1\nAnemia;C14.2\nBrain Diseases;C10\nStroke;C10.5\nLiver;A03\n"
)
OBO = """format-version: 1.2

[Term]
id: X:1
name: symptom

[Term]
id: X:2
name: cramp
def: "A \\"sharp\\" pain." [url:x]
synonym: "spasm" EXACT []
is_a: X:1 ! symptom

[Term]
id: X:3
name: fever
is_a: X:1

[Term]
id: X:4
name: vapours
is_obsolete: true
"""
TINY_WORDNET = {
    "data.noun": "  1 licence\n1 03 n 01 thing 0 000 | any\n"
    "2 03 n 01 rock 0 001 @ 1 n 0000 | hard\n",
    "index.noun": "rock n 1 0 1 0 2\nthing n 1 0 1 0 1\n",
    "data.verb": "1 29 v 01 inhibit 0 001 @ 2 v 0000 | a\n"
    "2 29 v 01 restrain 0 001 @ 1 v 0000 | b\n",
    "index.verb": "inhibit v 1 0 1 0 1\nrestrain v 1 0 1 0 2\n",
}


def steps(left, right, taxonomy):
    return 1 / measure([(left, right)], ["path"], taxonomy)["path"][0] - 1


def test_the_classic_measures_worked_by_hand(animals):
    # 11 concepts and 6 leaves; "mammal", 2 deep, has 4 concepts and 3 leaves beneath it.
    shared = 1 - math.log(4) / math.log(11)
    expected = {
        "path": 1 / 3,
        "lch": -math.log(3 / 6),
        "wup": 2 * 3 / (4 + 4),
        "li": math.exp(-0.4) * math.tanh(1.2),
        "res": shared,
        "lin": shared,
        "jcn": 1 / (1 + 2 - 2 * shared),
        "faith": shared / (2 - shared),
        "wpath": 1 / (1 + 2 * 0.8**shared),
        "res_sanchez": -math.log((3 / 3 + 1) / (6 + 1)),
    }
    assert dict(measure([("Hounds", "cat")], list(expected), animals).iloc[0]) == pytest.approx(
        expected
    )


def test_a_table_as_a_spreadsheet_saves_it(animals):
    animals.write_text("My taxonomy\n\n" + animals.read_text().replace(",", ";").title(), "utf-16")
    assert (steps("polar bears", "SPARROW", animals), steps("car", "automobile", animals)) == (4, 0)


@pytest.mark.parametrize("spelling", ["CAFÉ  BAR.", "cafe\u0301 bar", "\uff43afé bar"])
def test_two_spellings_of_a_parent_are_one_concept(tmp_path, spelling):
    (tmp_path / "places.csv").write_text(
        f"child,parent\nbistro,café bar\ndiner,{spelling}\n", "utf-8"
    )
    assert steps("bistro", "diner", tmp_path / "places.csv") == 2


@pytest.mark.parametrize("form", ["xlsx", "parquet", "csv"])
def test_a_table_with_an_empty_row_in_each_format(animals, form):
    table, path = pd.read_csv(animals), animals.with_name(f"saved.{form}")
    write = getattr(table.reindex([0, 1, 99, *range(2, 10)]), f"to_{form}".replace("xlsx", "excel"))
    write(path, index=False)
    assert steps("hound", "sparrow", path) == 4


@pytest.mark.parametrize("line", ["{}\n", " {} \r\n"])
def test_mesh_with_entry_terms(tmp_path, line):
    trees = tmp_path / "mtrees2030.bin.gz"
    trees.write_bytes(gzip.compress("".join(map(line.format, TREES.splitlines())).encode()))
    (tmp_path / "mesh-entry-terms.tsv").write_text("descriptor\tentry_term\nStroke\tapoplexy\n")
    assert steps("apoplexy", "anemia", trees) == 2
    assert steps("stroke", "brain disease", trees) == 1
    assert steps("heart diseases", "brain diseases", trees) == 2
    assert steps("anemia", "liver", trees) == 5


def test_obo(tmp_path):
    path = tmp_path / "symptoms.obo"
    path.write_text(OBO)
    assert (steps("spasms", "fever", path), steps("X:2", "symptom", path)) == (2, 1)
    with pytest.warns(UnknownTermWarning, match="'vapours'"):
        assert math.isnan(steps("vapours", "fever", path))


def test_a_retired_obo_identifier_stands_for_the_current_term(tmp_path):
    retired = "\n[Term]\nid: X:{}\nis_obsolete: true\nreplaced_by: X:{}\n".format
    path = tmp_path / "symptoms.obo"
    path.write_text(
        OBO.replace("name: fever", "name: fever\nalt_id: X:30")
        + retired(5, 30) + retired(6, 5) + retired(7, 8) + retired(8, 7)
        + "\n[Term]\nid: X:9\nname: ague\nis_a: X:30\n"
    )  # fmt: skip
    found = [steps(term, "fever", path) for term in ("X:30", "X:5", "X:6", "ague")]
    assert found == [0, 0, 0, 1]


@pytest.mark.parametrize("folder", ["", "wordnet31/", "oewn2024/", "WordNet-3.1/dict/"])
def test_a_zip_of_any_wordnet_and_its_accents(tmp_path, folder):
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
        for name, text in TINY_WORDNET.items():
            archive.writestr(folder + name, text.replace("rock", "Åland_voilà"))
        archive.extractall(tmp_path / "unpacked")
    for path in ("wordnet.zip", "unpacked"):
        assert steps("aland voila", "thing", tmp_path / path) == 1


def test_every_measure_works_on_a_small_taxonomy(animals):
    pairs = list(combinations(["dog", "cat", "bus", "polar bear", "a dog in a car"], 2))
    values = measure(pairs, taxonomy=animals)
    assert values.notna().all(axis=None)
    assert (
        values.loc[0, ["lesk", "gloss", "lsa", "umbc"]]
        > values.loc[1, ["lesk", "gloss", "lsa", "umbc"]]
    ).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("child,parent\na,b\nb,c\nc,a\nd,a\n", "a cycle.*: (a > c > b|b > a > c|c > b > a)"),
        ("left,right,score\na,b,1\n", "not a taxonomy.*'left'"),
        ("Dear reader, this is\na letter.\n", "taxonomy"),
        ("", "empty"),
        ("child,parent\n", "fewer than two terms"),
        ("child,parent\na,b\n,a\n", "row 3 has no child"),
        (TREES + "Liver A03\n", "line 7"),
        ("[Term]\nname: nameless\n", "damaged OBO"),
        pytest.param(
            "child,parent\n" + "".join(f"t{k},t{k + 1}\n" for k in range(9999)),
            "200 levels",
            id="deep",
        ),
    ],
)
def test_a_bad_taxonomy_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bad.txt").write_text(content)
    with pytest.raises(InputError, match=cause):
        steps("a", "b", tmp_path / "bad.txt")


@pytest.mark.parametrize(("name", "cause"), [("absent", "no taxonomy at"), (".", "no data.noun")])
def test_a_wrong_place_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        steps("a", "b", tmp_path / name)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Hides every installed WordNet, and serves a tiny one from this machine."""
    with zipfile.ZipFile(tmp_path / "served.zip", "w") as archive:
        for name, text in TINY_WORDNET.items():
            archive.writestr(f"wordnet/{name}", text)
    http = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
    digest = hashlib.md5((tmp_path / "served.zip").read_bytes()).hexdigest()
    monkeypatch.setattr(wordnet, "URL", f"http://127.0.0.1:{http.server_port}/served.zip")
    monkeypatch.setattr(wordnet, "CHECKSUM", f"md5:{digest}")
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDERS", ())
    monkeypatch.setattr(wordnet, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for variable in ("WNSEARCHDIR", "NLTK_DATA", "HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    yield http
    http.shutdown()
    http.server_close()


def test_wordnet_is_downloaded_once_and_its_cycle_forgiven(server, tmp_path):
    assert steps("rocks", "thing", "wordnet") == 1
    (tmp_path / "served.zip").unlink()
    assert steps("inhibit", "restraining", "wordnet") == 1


@pytest.mark.parametrize("fault", ["checksum", "offline"])
def test_a_failed_download_says_how_to_get_wordnet(server, tmp_path, fault):
    if fault == "checksum":
        (tmp_path / "served.zip").write_text("tampered")
    else:
        server.shutdown()
        server.server_close()
    with pytest.raises(InputError, match="wordnet-base"):
        wordnet.find()
    assert not (tmp_path / "cache" / "wordnet.zip").exists()


@pytest.mark.parametrize(
    "place", ["WNSEARCHDIR", "NLTK_DATA/corpora/wordnet", "HOME/nltk_data/corpora/wordnet"]
)
def test_wordnet_is_found_in_its_usual_places(server, tmp_path, monkeypatch, place):
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "HOME"))
    (tmp_path / place).mkdir(parents=True)
    (tmp_path / place / "data.noun").write_text("")
    assert wordnet.find() == tmp_path / place

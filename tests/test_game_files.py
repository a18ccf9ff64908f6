import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import hannan as hn

LABELED = [".nfg", ".npz", ".csv", ".tsv", ".txt", ".xlsx"]
HOSTILE = [
    "=1+1",
    "",
    " a ",
    'q"x',
    "3,1",
    "NA",
    "é;漢",
    "1",
    "'s'",
    "a\nb",
    "#",
    "(",
    "Total",
    "@x",
    "_x000D_",
]
MATRIX = [[0.5, -1.25, 2], [1000, 0.25, 3]]
CLEAN = ",Café,B,C\nUp,0.5,-1.25,2\nDown,1000,0.25,3\n"


def assert_same(game, other, labels=True):
    assert_array_equal(game.payoffs, other.payoffs)
    assert not labels or (game.players, game.actions) == (other.players, other.actions)


@pytest.mark.parametrize("suffix", [*LABELED, ".parquet", ".gam", ".npy"])
@pytest.mark.parametrize("shape", [(2, 3), (1, 1), (3, 1), (1, 4), (4, 4), (2, 3, 4), (2, 1, 2, 2)])
def test_games_survive_each_format(shape, suffix, rng, tmp_path):
    table = rng.normal(size=(len(shape), *shape)) * 10.0 ** rng.integers(-20, 20, shape)
    games = [hn.Game(table), hn.Game(table.clip(-3, 3).round())]
    for game in games + [hn.Game.zero_sum(x.payoffs[0]) for x in games if len(shape) == 2]:
        game.write(path := tmp_path / f"game{suffix.upper()}")
        assert_same(hn.read_game(path), game, labels=suffix in LABELED)


@pytest.mark.parametrize("suffix", LABELED)
def test_hostile_labels_survive(suffix, rng, tmp_path):
    # Gambit takes no outer spaces or line breaks.
    labels = [" ".join(x.split()) for x in HOSTILE] if suffix == ".nfg" else HOSTILE
    n = len(labels)
    for game in (
        hn.Game(rng.random((2, n, n)), ["=A", "b,c"], [labels, labels[::-1]]),
        hn.Game.zero_sum(rng.random((n, n)), actions=[labels[::-1], labels]),
        hn.Game(rng.random((3, n, 2, n)), labels[:3], [labels, ["y", "z"], labels]),
        hn.Game(rng.random((1, n)), ["solo"], [labels]),
        hn.games.blotto(3, 2),
    ):
        game.write(path := tmp_path / f"game{suffix}")
        assert_same(hn.read_game(path), game)
        if suffix == ".xlsx":
            assert "f" not in {
                x.data_type for row in openpyxl.load_workbook(path).active for x in row
            }
        elif suffix == ".csv":
            assert not any(
                str(x).startswith(("=", "@")) for x in pd.read_csv(path, header=None).values.flat
            )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("windows-1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("0.5", "1/2").replace("0.25", "25%").replace("-", "\u2212"),
        CLEAN.replace("1000", '"1,000"'),
        "My game,,,\n\n" + CLEAN + "\nSource: my notes\n",
        "Payoffs,2027\n" + CLEAN,
        "Payoffs of 2024\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Café B C\nUp 0.5 -1.25 2\nDown   1e3 .25 3",
        "```csv\n,Café,B,C\nUp,0.5,-1.25,2\nDown,1000,0.25,3\n```",
        ",,,,\n,,Café,B,C\n,Up,0.5,-1.25,2\n,Down,1000,0.25,3",
    ],
)
def test_a_matrix_as_people_save_it(content, file):
    game = hn.read_game(file(content))
    assert_same(game, hn.Game.zero_sum(MATRIX, actions=[["Up", "Down"], ["Café", "B", "C"]]))
    assert "read as zero-sum" in repr(game)


@pytest.mark.parametrize(
    "content",
    [
        '"3, 1","0,5"\n"2,2","1,4"',
        '"3,1","0,5"\n"2,2","1,4"',
        ',who,L,R\n0,U,"3,1","0,5"\n1,D,"2,2","1,4"',
        "Ann,Bob,u2,u1\nU,L,1,3\nU,R,5,0\nD,L,2,2\nD,R,4,1",
        ",L,R\nU,(3, 1),(0, 5)\nD,(2, 2),(1, 4)",
        ";L;R\nU;3, 1;0, 5\nD;2, 2;1, 4",
        "(3,1) (0,5)\n(2,2) (1,4)",
        "3, 1   0, 5\n2, 2   1, 4",
        '\tL\tR\nU\t"(3,0; 1,0)"\t(0; 5)\nD\t(2; 2)\t(1; 4)',
        "a,b,x,y\nU,L,3,1\nD,L,2,2\nU,R,0,5\nD,R,1,4",
        ',,Bob,\n,,L,R\nAnn,U,"3, 1","0, 5"\n,D,"2, 2","1, 4"',
        "Player A,Player B,Payoff B,Payoff A\nU,L,1,3\nU,R,5,0\nD,L,2,2\nD,R,4,1",
        "A,A payoff,B,B payoff,Notes\n0,3,0,1,x\n0,0,1,5,\n1,2,0,2,\n1,1,1,4,",
        ',,Bob,\n,,1,2\nAnn,1,"3, 1","0,5"\n,2,"2,2","1,4"',
        ",a,b,x,y\n0,U,L,3,1\n1,U,R,0,5\n2,D,L,2,2\n3,D,R,1,4",
        "a,b,x,y\nU,L,3,1\n,R,0,5\nD,L,2,2\n,R,1,4",
        "U L 3 1\nU R 0 5\nD L 2 2\nD R 1 4",
        "a,b,x,y\n0,0,3,1\n0,1,0,5\n1,0,2,2\n1,1,1,4",
        "A;B;PAYOFF B;PAYOFF A\nU;L;1,0;3\nU;R;5;0\nD;L;2;2\nD;R;4;1",
    ],
)
def test_both_payoffs_in_cells_or_in_rows(content, file):
    assert hn.read_game(file(content)).payoffs.tolist() == [[[3, 0], [2, 1]], [[1, 5], [2, 4]]]


@pytest.mark.parametrize(
    ("content", "option", "value", "first"),
    [
        ("3,1;0,5\n2,2;1,4", "layout", "pairs", [3, 0]),
        ('"0,3","0,7"\n"0,6","0,4"', "layout", "matrix", [0.3, 0.7]),
        ('"-1,3","2,7"\n"0,6","0,4"', "layout", "matrix", [-1.3, 2.7]),
        ('"1,35","2,7"\n"0,61","0,4"', "layout", "matrix", [1.35, 2.7]),
        ('"11,3","2,7"\n"10,6","8,0"', "layout", "matrix", [11.3, 2.7]),
        (",L,R\nU,1,2\nD,3,4\nMean,2.1,3", "labels", "both", [1, 2]),
        (",L,R,Row min\nU,1,2,1\nD,3,4,3", "labels", "both", [1, 2, 1]),
        ("tariff,Low,High\n30,1,2\n20,3,4\n10,5,6", "labels", "both", [1, 2]),
        ("n,a,b\n1,0,1\n2,1,0\n3,1,1", "labels", "both", [0, 1]),
        (",0,.33,.67\n0,1,2,3\n.5,4,5,6\n1,7,8,9", "labels", "both", [1, 2, 3]),
        ("0,1\n3,0\n5,1", "labels", "columns", [3, 0]),
        ("0,1\n0.5,0.25\n0.75,0.1", "labels", "none", [0, 1]),
        ("0,1\n.5,1.0\n-2.0,3.5", "labels", "columns", [0.5, 1]),
        ("1 234,5 678\n2 000,3 000", "separator", ",", [1234, 5678]),
        ("3,1;0,5\n2,2;1,4", "layout", "matrix", [3.1, 0.5]),
        ('"1,5","2,5"\n"3,25","0,5"', "layout", "matrix", [1.5, 2.5]),
        ('"3,3","0,5"\n"5,0",1', "layout", "matrix", [3.3, 0.5]),
        ('"3,3","0,5"\n"5,0","1,"', "layout", "matrix", [3.3, 0.5]),
        ('"(1,200)","2,500"\n"3,200","(1,750)"', "layout", "matrix", [-1200, 2500]),
        (",3,7\n2,1,5\n4,0,6", "labels", "both", [1, 5]),
        ("Ann,1,2,3\nU,7,8,9\nD,4,5,6", "labels", "both", [7, 8, 9]),
        ("p,low,high\n10,1,2\n20,3,4\n50,1,1", "labels", "both", [1, 2]),
        ("name,10,20\nU,1,2\nD,3,4", "labels", "both", [1, 2]),
        ("0,1,2\n4,5,6", "labels", "columns", [4, 5, 6]),
        ("3/1,0/5\n2/2,1/4", "layout", "pairs", [3, 0]),
        ("1,2\n3,4\n\n5,6\n7,8", "layout", "matrix", [1, 2]),
        ("1,2,,5,6\n3,4,,7,8", "layout", "matrix", [1, 2, 5, 6]),
        (",a,b\na,1,2\nb,3,4\na,5,6\nb,7,8", "layout", "matrix", [1, 2]),
        ("price,Low,High\n1,5,6\n2,7,8", "labels", "both", [5, 6]),
        ("1,200\t5\n3\t4", "decimal", ".", [1200, 5]),
        ("0,0,3,1\n0,1,0,5\n1,0,2,2\n1,1,1,4", "layout", "profiles", [3, 0]),
    ],
)
def test_two_readings_name_the_option(content, option, value, first, file):
    with pytest.raises(hn.InputError, match=f"--{option}"):
        hn.read_game(file(content))
    assert hn.read_game(file(content), **{option: value}).payoffs[0, 0].tolist() == first


def test_pairs_that_no_spreadsheet_would_write_as_decimals(file):
    game = hn.read_game(file('"5,10000","0,20000"\n"7,0","1,1"'))
    assert game.payoffs[:, 0, 0].tolist() == [5, 10000]
    assert "pairs of payoffs" in repr(game)


def test_a_blank_line_under_the_first_row_parts_nothing(file):
    assert hn.read_game(file(",a,b\nx,1,2\n\ny,3,4\nz,5,6")).shape == (3, 2)


@pytest.mark.parametrize("text", ["L,R\n1,2\n3,4", "A,B,C\n1,2,3\n4,5,6\n7,8,9"])
def test_a_header_alone_leaves_a_square(text, file):
    assert hn.read_game(file(text)).shape == (text.count("\n"),) * 2


def test_a_formula_without_a_value_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in [1, 2], [3, 4], ["=A1+1", "=B1+1"]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(hn.InputError, match="line 3, column 1: this formula"):
        hn.read_game(tmp_path / "a.xlsx")


def test_formulas_give_their_saved_values(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([1, "=A1+1", '=""'])
    book.save(draft := io.BytesIO())
    with zipfile.ZipFile(draft) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            text = re.sub(r"\+1</f><v(></v| ?/)>", "+1</f><v>2</v>", old.read(name).decode())
            new.writestr(name, text.replace('<c r="C1">', '<c r="C1" t="str">'))
    assert hn.read_game(tmp_path / "a.xlsx").matrix.tolist() == [[1, 2]]


def test_a_frame_of_two_matrices_is_refused():
    with pytest.raises(hn.InputError, match="several levels"):
        hn.as_game(pd.concat({"Ann": pd.DataFrame(MATRIX), "Bob": pd.DataFrame(MATRIX)}, axis=1))


def test_a_matrix_can_be_symmetric(file):
    game = hn.read_game(file(",D,C\nC,0,3\nD,1,5"), symmetric=True)
    assert_same(game, hn.games.prisoners_dilemma(), labels=False)


def test_nfg_features(file):
    text = 'NFG 1 D "a \\"b\\"" { "x" "y" } { 2 1 }\n"two\nlines"\n{ { "o" 1/4, .5e1 } }\n0 1'
    game = hn.read_game(file(text, "game.nfg"))
    assert (game.title, game.payoffs.tolist()) == ('a "b"', [[[0], [0.25]], [[0], [5]]])


def test_gam_has_a_block_for_each_player(file, corpus):
    assert hn.read_game(file("2\n2 1\n1 2\n3 4", "a.gam")).payoffs.tolist() == [
        [[1], [2]],
        [[3], [4]],
    ]
    payoffs = hn.read_game(corpus / "games/minimum_effort_game.gam").payoffs
    assert payoffs[:, 2, 0, 1].tolist() == [-19, 1, -9]


NFG = 'NFG 1 R "" { "a" "b" } '


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "1,2,3\n4,,6", "line 2, column 2: a number is missing"),
        ("a.csv", ",7,3\n4,5,6\n1,1,1", "line 1, column 1"),
        ("a.csv", ',"(0,5)"\n"(5,0)","(1,1)"', "line 1, column 1"),
        ("a.csv", '3,"(0,5)"\n"(5,0)","(1,1)"', "line 1, column 1"),
        ("a.csv", ',"0,5","2,2"\n"5,0","1, 1","3,4"\n"1,7","2,9","4,4"', "line 1, column 1"),
        ("a.csv", "#DIV/0!,1,2\n3,4,5\n6,7,8", "line 1, column 1"),
        ("a.csv", "1O,5\n3,4", "line 1, column 1"),
        ("a.csv", "NA,NA\n1,2\n3,4", "line 1, column 1"),
        ("a.csv", "3,#DIV/0!\n5,1", "line 1, column 2"),
        ("a.csv", "1,2,3\n4,5\n7,8,9", "line 2: this row has 2 cells"),
        ("a.csv", "1\n4,5\n7,8", "line 1: this row has 1 cell,"),
        ("a.csv", ",a,b", "labels, but no numbers"),
        ("a.csv", "a,b,a payoff\nU,L,1\nU,R,2", "it has 3 columns"),
        ("a.csv", "1,2\nx,4\n5,6", "line 2, column 1"),
        ("a.csv", "1,2\n3,inf", "not finite"),
        ("a.csv", "1,5;2.5\n3;4", "decimal mark"),
        ("a.csv", "a,b,x,y\nU,L,1,1\nU,L,2,2", "line 3: this profile repeats that of line 2"),
        ("a.csv", "a,b,x,y\nU,L,1,1\nD,R,2,2\nU,R,1,1", r"no row has the profile \('D', 'L'\)"),
        ("a.csv", 'a,"b\n1,2', "line 1: a quote"),
        ("a.csv", ",a,b,Total\na,1,2,3\nb,3,1,4", "sums up"),
        ("a.csv", "Ann,Bob,Bob payoff,other\nU,L,1,2\nD,L,3,4", "out of place"),
        ("a.csv", ",L,R\nU,3 3,0 5\nD,5 0,1 1", "'3 3' is not a number"),
        ("a.csv", "", "no table"),
        ("a.nfg", NFG + "{ 1 1 }\n1", "line 2: the file ends after 1 of the 2"),
        ("a.nfg", NFG + "{ 1 1 }\n1 2\n3", "line 3: '3' is more than"),
        ("a.nfg", NFG + "{ 1 1 }\n\n1 1/0", "line 3: '1/0'"),
        ("a.nfg", NFG + '{ 1 1 }\n{ { "" 1 2 } }\n2', "line 3: '2' names no outcome"),
        ("a.nfg", NFG + "{ 1000000 1000000 } 1", "GB of memory"),
        ("a.gam", "3 99999 99999 99999 1", "GB of memory"),
        ("a.xlsx", "text", "not a workbook"),
        ("a.npy", "text", "not a NumPy array"),
        ("a.doc", "text", "unknown file format"),
    ],
)
def test_faults_are_refused_with_their_place(name, content, message, file):
    with pytest.raises(hn.InputError, match=message):
        hn.read_game(file(content, name))


def test_numpy_files_are_data_only(tmp_path, file):
    np.save(tmp_path / "a.npy", np.array([[{}]]), allow_pickle=True)
    with pytest.raises(hn.InputError, match="could run code"):
        hn.read_game(tmp_path / "a.npy")
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("A.npy", buffer.getvalue())
    for path in file(buffer.getvalue(), "b.npy"), tmp_path / "a.npz":
        with pytest.raises(hn.InputError, match="GB of memory"):
            hn.read_game(path)
    np.savez(tmp_path / "a.npz", B=np.eye(2), A=2 * np.eye(2))
    assert hn.read_game(tmp_path / "a.npz").payoffs[:, 0, 0].tolist() == [2, 1]
    sparse.save_npz(tmp_path / "a.npz", sparse.eye_array(3))
    assert hn.solve(tmp_path / "a.npz").payoffs[0] == pytest.approx(1 / 3)


def test_a_workbook_with_several_sheets_asks_which(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    book.create_sheet("Other").append([3, 4])
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(hn.InputError, match="--sheet"):
        hn.read_game(path)
    assert hn.read_game(path, sheet="Other").payoffs[0].tolist() == [[3, 4]]


def test_a_failed_write_leaves_the_old_file(file):
    with pytest.raises(hn.InputError, match="backslash"):
        hn.Game.zero_sum([[1]], title="a\\").write(path := file("old", "a.nfg"))
    assert [x.read_text() for x in path.parent.iterdir()] == ["old"]


PIECES = [*"01a\",; \t\n\n(){}\\#%\r'", "-2.5", "3,1", "1/0", "1e999", "nan", '""', "9" * 30]


@settings(max_examples=700)
@given(
    st.sampled_from([".csv", ".nfg", ".gam"]),
    st.booleans(),
    st.lists(st.sampled_from(PIECES), max_size=25),
)
def test_any_text_is_a_game_or_an_input_error(tmp_path, suffix, started, pieces):
    start = {".csv": CLEAN[:30], ".nfg": NFG + "{ 1 2 } ", ".gam": "2 1 "}[suffix] * started
    (path := tmp_path / f"a{suffix}").write_text(start + "".join(pieces), encoding="utf-8")
    try:
        assert np.isfinite(hn.read_game(path).payoffs).all()
    except hn.InputError as error:
        assert str(path) in str(error)


def test_gambit_reads_what_we_write(tmp_path):
    gambit = pytest.importorskip("pygambit")
    game = hn.Game(
        hn.games.random((2, 3, 4)).payoffs * 1e22,
        ["a", "b c", 'd"'],
        [[*"xy"], [*"uvw"], [*"pqrs"]],
    )
    game.write(tmp_path / "a.nfg")
    assert_same(hn.as_game(gambit.read_nfg(str(tmp_path / "a.nfg"))), game)


def test_frames_and_other_libraries():
    import nashpy

    game = hn.Game.zero_sum(MATRIX, actions=[["Up", "Down"], list("ABC")])
    frame = pd.DataFrame(MATRIX, ["Up", "Down"], list("ABC"))
    for source in (
        frame,
        pl.DataFrame({"": ["Up", "Down"], **frame.to_dict("list")}),
        hn.Game.zero_sum(frame),
    ):
        assert_same(hn.as_game(source), game)
    assert_same(hn.as_game(pd.DataFrame(MATRIX)), game, labels=False)
    priced = pd.DataFrame({"price": [10, 20], "10": [6, 8], "20": [2, 0]})
    assert hn.as_game(priced).actions == (("10", "20"),) * 2
    assert hn.as_game(pd.DataFrame(np.eye(200))).shape == (200, 200)
    chicken = hn.games.chicken()
    rows = [
        [a, b, *chicken.payoffs[:, i, j]]
        for i, a in enumerate(chicken.actions[0])
        for j, b in enumerate(chicken.actions[1])
    ]
    long = pd.DataFrame(rows, columns=["Row", "Column", "x", "y"])
    for source in long, long.set_index(["Row", "Column"]), pl.DataFrame(long.to_dict("list")):
        assert_same(hn.as_game(source), chicken)
    assert_same(hn.as_game(nashpy.Game(*chicken.payoffs)), chicken, labels=False)
    with pytest.raises(hn.InputError, match="same order"):
        hn.Game([frame, frame[::-1]])


def test_quantecon_games(rng):
    table = rng.random((2, 3, 4, 3))
    game = pytest.importorskip("quantecon.game_theory").NormalFormGame(table)
    assert_array_equal(hn.as_game(game).payoffs, np.moveaxis(table, -1, 0))


def test_openspiel_games():
    pyspiel = pytest.importorskip("pyspiel")
    assert_same(
        hn.as_game(pyspiel.load_game("matrix_rps")), hn.games.rock_paper_scissors(), labels=False
    )
    assert hn.as_game(pyspiel.load_game("kuhn_poker")).kind == "tree"

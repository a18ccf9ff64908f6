"""The one reader: encodings, large files, frames and Parquet, and the tables that it writes."""

import json
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import font_manager
from numpy.testing import assert_allclose, assert_array_equal

import hannan as hn
from hannan.formats import delimited
from hannan.plots.figures import panels


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        *[(label, "cp1251") for label in ("Камень", "Да", "Б")],
        *[(label, "shift_jis") for label in ("グー", "右", "価格")],
        *[(label, "mac_roman") for label in ("Größe", "Café", "Coût", "Señal", "Predicción")],
        ("Şahin", "cp1254"),
        ("Łódź", "cp1250"),
    ],
)
def test_text_that_is_neither_unicode_nor_western_needs_its_encoding(label, encoding, file, cli):
    path = file(f",L,R\n{label},1,2\nD,3,4".encode(encoding))
    with pytest.raises(hn.InputError, match=r"line 2 .*--encoding"):
        hn.read_game(path)
    assert hn.read_game(path, encoding=encoding).actions[0] == (label, "D")
    assert label in cli("solve", path, "--encoding", encoding, "--json")["actions"][0]


@pytest.mark.parametrize("rounds", [1, 20_000])
@pytest.mark.parametrize("label", ["Café", "Größe", "Previsão", "Señal", "Price (€)", "Temp °C"])
def test_windows_1252_needs_no_option(label, rounds, file):
    path = file((f"{label},b\r\n" + "0.25,0.5\r\n" * rounds).encode("windows-1252"))
    assert hn.read_losses(path).actions == (label, "b")


def test_damaged_utf8_is_not_taken_for_windows_1252(file):
    with pytest.raises(hn.InputError, match="line 3 is not text"):
        hn.read_game(file(",L,R\nCafé,1,2\n".encode() + b"Caf\xe9s,3,4"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {"encoding": "nonsense"}),
        ("a.csv", {"encoding": "hex"}),
        ("a.csv", {"sheet": "a"}),
        ("a.csv", {"separator": "x"}),
        ("a.csv", {"decimals": ","}),
        ("a.gam", {"decimal": ","}),
        ("a.xlsx", {"encoding": "cp1251"}),
    ],
)
def test_no_option_is_ignored(name, options, file):
    with pytest.raises(hn.InputError, match=r"unknown|does not apply"):
        hn.read_game(file("1,2", name), **options)


def outcome(text):
    try:
        table = delimited.read_delimited(text)
    except hn.InputError as error:
        return str(error)
    try:
        numbers = repr(table.numbers(range(1, table.width), holes=True).tolist())
    except hn.InputError as error:
        numbers = str(error)
    cells = [(column.texts(), column.coded().distinct) for column in table.columns]
    return list(table.header), cells, table.lines.tolist(), table.title, table.asides, numbers


CELLS = [
    "1",
    "-2.5",
    "",
    "NA",
    " 3 ",
    '"4"',
    '"a\nb"',
    "é",
    '"0,5"',
    "(3, 1)",
    "5%",
    "1e999",
    "1_0",
]


@settings(max_examples=150)
@given(
    st.sampled_from([",", ";", "\t", " ", ", ", "  "]),
    st.sampled_from(["", "Título\n\n", "# a, b\n"]),
    st.lists(
        st.tuples(st.integers(0, 59), st.lists(st.sampled_from(CELLS), max_size=4)), max_size=2
    ),
    st.sampled_from(["", "\n", "\n\nSource: é\n"]),
)
def test_large_and_small_files_read_alike(monkeypatch, separator, title, changes, notes):
    rows = [[f"r{i}", str(i), "0.25"] for i in range(60)]
    for i, cells in changes:
        rows[i] = [f"r{i}", *cells[:2]] if len(cells) > 1 else cells
    text = title + "\n".join(map(separator.join, [["name", "a", "b"], *rows])) + notes
    monkeypatch.setattr(delimited, "_SMALL", 10**9)
    one_by_one = outcome(text)
    monkeypatch.setattr(delimited, "_SMALL", 0)
    monkeypatch.setattr(delimited, "WIDE", 10**9)
    assert outcome(text) == one_by_one
    monkeypatch.setattr(delimited, "WIDE", 0)
    assert outcome(text) == one_by_one


@pytest.mark.parametrize("header", [True, False])
def test_a_large_matrix_keeps_every_digit_and_place(header, rng, file):
    matrix = rng.normal(size=(300, 20))
    frame = pd.DataFrame(matrix).add_prefix("c")
    text = frame.to_csv(header=header, index=header, sep=";", decimal=",")
    assert_array_equal(hn.read_game(file("A title\n\n" + text), layout="matrix").matrix, matrix)
    wrong = text.replace(str(matrix[150, 3]).replace(".", ","), "oops")
    with pytest.raises(hn.InputError, match=f"line {151 + header}, column {4 + header}: 'oops'"):
        hn.read_game(file(wrong))


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("header", [True, False])
def test_a_wide_matrix_keeps_every_digit_and_place(header, separator, rng, file):
    matrix = rng.normal(size=(60, 70))
    frame = pd.DataFrame(matrix).add_prefix("c").add_prefix("r", axis=0)
    text = frame.to_csv(header=header, index=header, sep=separator)
    assert_array_equal(hn.read_game(file(text)).matrix, matrix)
    wrong = text.replace(str(matrix[30, 40]), "inf")
    with pytest.raises(hn.InputError, match=f"line {31 + header}, column {41 + header}: 'inf'"):
        hn.read_game(file(wrong))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,a,b\n1,.1,.2\n2,.3,.4\nMean,.2,.3", "sums up"),
        ("date,a,b\n2027-01-02,.1,.2\n2027-01-01,.3,.4", "backward"),
        (",a,b\n14/01/2027,.1,.2\n13/01/2027,.3,.4", "backward"),
        ("round,a,b\n2,.1,.2\n1,.3,.4", "backward"),
        ("round,action,loss\n1,0,.1\n1,1,.2\n2,0,.3\n2,1,.4", "repeats a round"),
    ],
)
def test_losses_whose_rows_are_not_the_rounds_in_order(text, message, file):
    with pytest.raises(hn.InputError, match=f"{message}.*--labels"):
        hn.read_losses(file(text))
    assert hn.read_losses(file(text), labels="both").values.shape == (text.count("\n"), 2)


def test_a_header_that_may_be_a_mistyped_round_is_asked_about(file):
    with pytest.raises(hn.InputError, match="--header yes"):
        hn.read_log("chicken", path := file("Dave,Sue\nDare,Swerve"))
    assert hn.read_log("chicken", path, header=True).tolist() == [[1, 0]]
    for text in "Alice,Bob\nDare,Swerve", "Dave,Sue\n1,0":
        assert hn.read_log("chicken", file(text)).tolist() == [[1, 0]]
    with pytest.raises(hn.InputError, match="counts rounds"):
        hn.read_log("chicken", file("round,action\n0,1\n1,0"))


def test_a_distribution_is_never_turned_or_reshaped_by_chance(file):
    joint = [[0.1, 0.2], [0.3, 0.4]]
    actions = ["Swerve", "Dare"]
    turned = pd.DataFrame(joint, actions, actions).T.rename_axis("Column")
    for source in turned, pl.DataFrame(np.array(joint)):
        assert hn.read_distribution("chicken", source).tolist() == joint
    with pytest.raises(hn.InputError, match="whose the rows are"):
        hn.read_distribution("chicken", file(turned.to_csv()))
    with pytest.raises(hn.InputError, match="may be a matrix, or rows"):
        hn.read_distribution("chicken", file("0,0,.5\n1,0,.5"))
    listed = file(",Row,Column,p\n0,Dare,Dare,.5\n1,Dare,Swerve,.5")
    assert hn.read_distribution("chicken", listed).tolist() == [[0, 0], [0.5, 0.5]]


def test_a_frames_first_column_of_flags_or_complex_numbers_is_no_labels():
    flags = pd.DataFrame({"L": [True, False], "R": [False, True]})
    assert_array_equal(hn.as_game(flags).matrix, np.eye(2))
    with pytest.raises(hn.InputError, match="complex"):
        hn.as_game(pd.DataFrame({"L": [1 + 2j, 3], "R": [1, 2]}))


def test_a_small_game_imports_no_frame_library(file):
    code = "import sys, hannan; hannan.read_game(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, file("1,2\n3,4")], capture_output=True)
    assert not done.returncode
    assert not {b"pandas", b"pyarrow", b"openpyxl", b"chardet"} & set(done.stdout.split())


@pytest.mark.parametrize(
    "text",
    [
        "a,b,n,x,y\n0,0,120,50,50\n0,1,310,60,40\n1,0,310,40,60\n1,1,95,50,50",
        "a,b,x\n1,2,60\n1,3,45\n2,3,70",
        "a,b,x\n3,4,9\n1,2,60\n2,4,3\n1,3,45\n2,3,70\n1,4,5",
        "fighter,opponent,games,win rate\n0,0,120,50\n0,1,310,60\n1,0,310,40\n1,1,95,50",
        "fighter,opponent,rate\nAsh,Birch,60\nBirch,Ash,40",
        ",Ash,Birch\nAsh,,6\nBirch,4,",
        ",Ash,Birch\nAsh,-,60%\nBirch,40%,-",
        "deck,Ash,Birch\nAsh,mirror,6-4-0 (60%)\nBirch,4-6-0 (40%),mirror",
    ],
)
def test_matchups_are_pointed_to_rank(text, file, cli):
    assert "hannan rank" in cli("solve", file(text), status=2)


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t"])
def test_brackets_in_a_label_stay_as_they_are(separator, file):
    rows = [["", "(a)", "b (2)"], ["Llama (7B)", "(1, 2)", "(3, 4)"], ["(x) y", "(0,0)", "(1,1)"]]
    game = hn.read_game(file("\n".join(map(separator.join, rows))))
    assert game.actions == (("Llama (7B)", "(x) y"), ("(a)", "b (2)"))


def test_strategies_that_a_command_printed_can_be_checked(cli, file):
    printed = cli("solve", "rock-paper-scissors", "--json")
    path = file(json.dumps(printed), "solved.json")
    checked = cli("audit", "rock-paper-scissors", path, "--distribution", "--json")
    assert_allclose(checked["strategies"], printed["strategies"])


def test_a_typo_in_the_corner_is_no_header(file):
    with pytest.raises(hn.InputError, match="line 1, column 1"):
        hn.read_game(file("about 15,-2,3\n-4,0.5,12\n2,7,-1"))


def test_a_log_that_pandas_headed_is_asked_about(file, cli):
    log = pd.DataFrame([[1, 1], [0, 1], [1, 0]])
    path = file(log.to_csv(index=False))
    assert "--header" in cli("audit", "chicken", path, status=2)
    assert cli("audit", "chicken", path, "--header", "no", "--json")["rounds"] == 4
    assert_array_equal(hn.read_log("chicken", path, header=True), log)


def sources(frame, folder):
    """The same table as every kind of frame, and in every kind of file."""
    words = frame.select_dtypes(exclude="number").columns
    yield frame
    yield frame.astype(dict.fromkeys(words, "category"))
    yield frame.convert_dtypes()
    yield pl.from_pandas(frame)
    yield pl.from_pandas(frame).lazy().with_columns(pl.col(pl.String).cast(pl.Categorical))
    for suffix in ".csv", ".tsv", ".txt", ".xlsx", ".parquet":
        hn.write_table(frame, folder / f"table{suffix}")
        yield folder / f"table{suffix}"


def test_every_source_means_the_same(tmp_path):
    moves = {"Row": ["Swerve", "Swerve", "Dare", "Dare"], "Column": ["Swerve", "Dare"] * 2}
    profiles = pd.DataFrame(moves | {"x": [6, 2, 7, 0], "y": [6, 7, 2, 0]})
    for source in sources(profiles, tmp_path):
        assert_array_equal(hn.as_game(source).payoffs, hn.games.chicken().payoffs)
    for source in sources(pd.DataFrame(moves), tmp_path):
        assert hn.read_log("chicken", source).tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    for source in sources(pd.DataFrame({"p": [0.5, 0.25, 0.25, 0]} | moves), tmp_path):
        assert hn.read_distribution("chicken", source).tolist() == [[0.5, 0.25], [0.25, 0]]
    for source in sources(pd.DataFrame({"a": [0, 0.5], "round": [1, 2], "b": [1, 0]}), tmp_path):
        losses = hn.read_losses(source)
        assert (losses.actions, losses.values.tolist()) == (("a", "b"), [[0, 1], [0.5, 0]])
    days = ["13/01/2027", "14/01/2027", "15/01/2027"]
    table = pd.DataFrame({"day": days, "y": [1, 2, None], "a": [1.5, None, 2], "b": [0, 3, 4]})
    expected = hn.aggregate(table[["a", "b"]].to_numpy(), table.y.to_numpy()).predictions
    for source in sources(table, tmp_path):
        written = hn.aggregate(source, "y").to_frame()
        assert list(written.day) == days
        assert_array_equal(written.prediction, expected)


def test_categories_may_be_numbers():
    frame = pd.DataFrame({"y": [1.0, 2], "a": pd.Categorical([1.5, None]), "b": [0.5, 3]})
    assert hn.aggregate(frame, "y").predictions.tolist() == [1, 3]


@pytest.mark.parametrize("game", ["chicken", "rock-paper-scissors", "random:shape=[2,3,2]"])
def test_games_survive_parquet(game, tmp_path, cli):
    cli("convert", game, tmp_path / "a.parquet")
    read, made = hn.read_game(tmp_path / "a.parquet"), hn.as_game(game)
    assert_array_equal(read.payoffs, made.payoffs)
    assert (read.players, read.actions) == (made.players, made.actions)


def test_commands_write_parquet(file, cli, tmp_path):
    cli("replay", file("a,b\n0,1\n1,0"), "--output", tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").iloc[0].to_dict() == {"a": 0.5, "b": 0.5}
    assert "not a Parquet file" in cli("solve", file("text", "a.parquet"), status=2)


def test_nfg_labels_are_those_that_gambit_takes(tmp_path, file):
    labels = [" a  b ", "c\nd", "e\\f", 'g\\"', "h\\\\i"]
    hn.Game(np.zeros((1, 5)), ["x\ty"], [labels]).write(tmp_path / "a.nfg")
    game = hn.read_game(tmp_path / "a.nfg")
    assert (game.players, game.actions) == (("x y",), (("a b", "c d", *labels[2:]),))
    escaped = file(r'NFG 1 R "" { "a\\b" "c\\" } { 1 1 } 0 0', "b.nfg")
    assert hn.read_game(escaped).players == ("a\\b", "c\\")


def test_a_figure_finds_a_font_or_says_that_none_is_there(tmp_path, monkeypatch):
    rare = "\U0003fff0"  # not yet assigned, so that no real font has it
    with pytest.warns(UserWarning, match="no installed font"), panels(rare, 1, tmp_path / "a.png"):
        pass
    font = FontBuilder(1000, isTTF=True)
    font.setupGlyphOrder([".notdef", "rare"])
    font.setupCharacterMap({ord(rare): "rare"})
    font.setupGlyf({name: TTGlyphPen(None).glyph() for name in (".notdef", "rare")})
    font.setupHorizontalMetrics(dict.fromkeys((".notdef", "rare"), (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Rare", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "rare.ttf")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(tmp_path / "rare.ttf")])
    with warnings.catch_warnings(action="error"), panels(rare, 1, tmp_path / "a.png") as drawn:
        pass
    assert "Rare" in drawn[0].texts[0].get_fontfamily()


def test_a_first_row_of_one_word_twice_is_no_header(file):
    with pytest.raises(hn.InputError, match="mistyped action"):
        hn.audit("chicken", file("Fare,Fare\nDare,Dare\nSwerve,Dare\n"))


def test_labels_that_gambit_would_merge_are_refused(tmp_path):
    game = hn.Game(np.zeros((2, 2, 2)), actions=[["a b", "a  b"]] * 2)
    with pytest.raises(hn.InputError, match="differ only in spaces"):
        game.write(tmp_path / "game.nfg")

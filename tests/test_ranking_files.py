"""Matchups as people keep them give one ranking, or an error that names the place and the cure."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import hannan as hn

NAMES = ["Ash", "Birch", "Cedar"]
RATES = np.array([[0.5, 0.6, 0.45], [0.4, 0.5, 0.7], [0.55, 0.3, 0.5]])


def lines(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("winner,loser,draw / x,y,0 / y,z,1 / x,q,0", {}),
        ("winner,loser,draw / x,y, / y,z,1 / x,q,0", {}),
        ("winner,loser,is_tie / x,y,False / z,y,True / x,q,", {}),
        ("winner,loser,result / x,y,win / y,z,draw / x,q,KO", {}),
        ("winner,loser,result / x,y,2-0 / y,z,1-1 / x,q,3-1", {}),
        ("loser,winner,result / y,x,2-0 / y,z,1-1 / q,x,3-1", {}),
        ("a,b,winner,id / x,y,x,1 / y,x,x,1 / y,z,tie,1 / x,q,x,2 / x,q,x,2", {"cluster": "id"}),
        ("winner,loser,score / x,y,2-0 / y,z,1-1 / x,q,3-1", {"scores": "score"}),
        ("away,home,score / x,y,2-0 / y,z,1-1 / x,q,3-1", {"sides": ("away", "home")}),
        ("team,opponent,result / x,y,W / y,x,L / y,z,D / z,y,D / x,q,W", {}),
    ],
)
def test_ties_and_repeats_in_a_log_count_as_they_should(file, text, options):
    plain = hn.rank(file(lines("a,b,winner / x,y,x / y,z,tie / x,q,x")), bootstrap=0)
    ranking = hn.rank(file(lines(text)), bootstrap=0, **options)
    pd.testing.assert_frame_equal(ranking.table, plain.table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("winner,loser,score / x,y,2-0 / y,z,1-1", "line 3.*equals the loser's"),
        ("winner,loser,winner_pts,loser_pts / x,y,2,0 / y,z,7,7", "line 3.*equals the loser's"),
        ("away,home,score / x,y,2-0 / y,z,1-1", "sides="),
        ("fighter,opponent,win rate / x,y,8 / y,z,6 / x,z,9", "out_of="),
        ("deck,opponent,wins,losses / x,y,6,4 / x,z,5,5 / x,Total,11,9", "line 4.*sum up"),
    ],
)
def test_a_list_with_two_meanings_is_asked_about(file, text, message):
    with pytest.raises(hn.InputError, match=message):
        hn.rank(file(lines(text)))


def test_judges_of_one_question_add_no_evidence(cli, file):
    winners = ["x"] * 23 + ["y"] * 17
    log = pd.DataFrame({"a": "x", "b": "y", "winner": winners, "question": range(40)})
    votes = file(pd.concat([log] * 10).to_csv(index=False))
    pd.testing.assert_frame_equal(hn.rank(votes, cluster="question").table, hn.rank(log).table)
    assert cli("rank", votes, "--cluster", "question", "--json")["table"][1]["high"] == 0.5


def test_a_list_of_scores_may_start_with_the_task(file):
    scores = file(lines("task,model,score / math,x,1 / math,y,2 / code,x,3 / code,y,4"))
    assert hn.rank(scores, tasks=True, bootstrap=0).agents == ("y", "x")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",Ash,Birch,Cedar / Ash,,6,4.5 / Birch,4,,7 / Cedar,5.5,3,", {}),
        (",Ash,Birch,Cedar / Ash,-,60%,45% / Birch,40%,-,70% / Cedar,55%,30%,-", {}),
        ("vs,Cedar,Ash,Birch / Ash,45,mirror,60 / Birch,70,40,mirror / Cedar,mirror,55,30", {}),
        (";Ash;Birch;Cedar / Ash;X;0,6;0,45 / Birch;0,4;X;0,7 / Cedar;0,55;0,3;X", {}),
        (",Ash,Birch,Cedar / Ash,0,.6,.45 / Birch,.4,0,.7 / Cedar,.55,.3,0", {}),
        (",Ash,Birch,Cedar / Ash,50,60,45 / Birch,,50,70 / Cedar,,,50", {}),
        (",Birch,Cedar / Ash,.6,.45 / Birch,,.7", {}),
        (",Ash,Birch,Cedar / Ash,,600,450 / Birch,400,,700 / Cedar,550,300,", {"out_of": 1000}),
        (",Ash,Birch,Cedar / Ash,5-5,6-4,4.5-5.5 / Birch,4:6,5-5,7-3 / Cedar,5.5-4.5,3-7,5-5", {}),
        (",Ash,Birch,Cedar,Total / Ash,-,6,4.5,10.5 / Birch,4,-,7,11 / Cedar,5.5,3,-,8.5", {}),
        ("Rank,,Ash,Birch,Cedar / 1,Ash,,6,4.5 / 2,Birch,4,,7 / 3,Cedar,5.5,3,", {}),
        (",Ash,Birch,Cedar,x / Ash,,6,4.5,1 / Birch,4,,7,2 / Cedar,5.5,3,,3", {"ignore": "x"}),
        ("Birch,Cedar,deck,Ash / 6,4.5,Ash, / ,7,Birch,4 / 3,,Cedar,5.5", {}),
        (",deck,Ash,Birch,Cedar / 0,Ash,5,6,4.5 / 1,Birch,4,5,7 / 2,Cedar,5.5,3,5", {}),
        ("a,b,rate / Ash,Birch,.6 / ASH,Cedar,.45 / Birch,cedar.,.7", {"spellings": "merge"}),
        (",ASH,BIR,CED / Ash,—,6,4.5 / Birch,4,—,7 / Cedar,5.5,3,—", {}),
        (",1,2,3 / Ash,5,6,4.5 / Birch,4,5,7 / Cedar,5.5,3,5", {}),
        ("Ash,0.5,0.6,0.45 / Birch,0.4,0.5,0.7 / Cedar,0.55,0.3,0.5", {}),
        ("Ash,Birch,Cedar / 0.5,0.6,0.45 / 0.4,0.5,0.7 / 0.55,0.3,0.5", {}),
        ("Ash,Birch,Cedar / -,0.6,0.45 / 0.4,-,0.7 / 0.55,0.3,-", {}),
        ("Ash,-,0.6,0.45 / Birch,0.4,-,0.7 / Cedar,0.55,0.3,-", {}),
        ("fighter,opponent,win rate / Ash,Birch,60 / Ash,Cedar,45 / Birch,Cedar,70", {}),
        ("char1,char2,WinRate / Ash,Birch,6 / Cedar,Ash,5.5 / Birch,Cedar,7 / Ash,Ash,5", {}),
        ("a,b,Win % / Ash,Birch,61% / Birch,Ash,41% / Ash,Cedar,45% / Birch,Cedar,70%", {}),
        (
            "p,me,you / .6,Ash,Birch / .45,Ash,Cedar / .3,Cedar,Birch",
            {"sides": ("me", "you"), "rate": "p"},
        ),
    ],
)
def test_one_table_of_rates(file, text, options):
    ranking = hn.rank(file(lines(text)), **options)
    assert_allclose(ranking.matrix.loc[NAMES, NAMES], RATES)
    assert_allclose(ranking.table.weight[NAMES], [4 / 7, 1 / 7, 2 / 7])


@pytest.mark.parametrize(
    "text",
    [
        ",6,4.5 / 4,,7 / 5.5,3,",
        "- 6 4.5 / 4 - 7 / 5.5 3 -",
        ",2,0,1 / 0,4.5,,6 / 1,7,4, / 2,,5.5,3",
    ],
)
def test_agents_without_names_are_numbered(file, text):
    assert_allclose(hn.rank(file(lines(text))).table.weight[["0", "1", "2"]], [4 / 7, 1 / 7, 2 / 7])


def test_frames_arrays_and_workbooks(tmp_path):
    frame = pd.DataFrame(RATES, NAMES, NAMES)
    frame.to_excel(tmp_path / "rates.xlsx")
    named = frame.reset_index()
    for data in frame[NAMES[::-1]], named, pl.from_pandas(named), tmp_path / "rates.xlsx":
        assert_allclose(hn.rank(data).matrix.loc[NAMES, NAMES], RATES)
    np.save(tmp_path / "rates.npy", RATES)
    for data in RATES.tolist(), pd.DataFrame(RATES)[[2, 0, 1]], tmp_path / "rates.npy":
        assert hn.rank(data).agents == ("0", "2", "1")


WINS = pd.DataFrame([[0, 12, 9], [8, 0, 21], [11, 9, 0]], NAMES, NAMES)
GAMES = WINS + WINS.T


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",Ash,Birch,Cedar / Ash,,12,9 / Birch,8,,21 / Cedar,11,9,", {"counts": True}),
        (
            "deck,Ash,Birch,Cedar / Ash,mirror,12-8-0 (60%),9-11-0 (45%) / "
            "Birch,8-12-0 (40%),mirror,21-9-0 (70%) / Cedar,11-9-0 (55%),9-21-0 (30%),mirror",
            {},
        ),
        (",Ash,Birch,Cedar / Ash,,12\u20138,45% (9-11) / Birch,,,21W 9L / Cedar,,,", {}),
        (",Ash,Birch,Cedar / Ash,,60% (20),45% (n=20) / Birch,,,70% (30 games) / Cedar,,,", {}),
        (
            ",Ash,Birch,Cedar / Ash,,6,4.5 / Birch,4,,7 / Cedar,5.5,3,",
            {"games": GAMES[NAMES[::-1]]},
        ),
        (
            "deck1,deck2,wins,losses,ties,total,win_rate / Ash,Birch,12,8,0,20,60 / "
            "Birch,Ash,8,12,0,20,40 / Ash,Cedar,9,11,0,20,45 / Birch,Cedar,21,9,0,30,70 / "
            "Ash,Ash,4,4,2,10,46.7",
            {},
        ),
        ("deck,opponent,wins,games / Ash,Birch,12,20 / Ash,Cedar,9,20 / Birch,Cedar,21,30", {}),
        ("deck,vs,record / Ash,Birch,12-8 / Ash,Cedar,9-11 / Birch,Cedar,21-9", {}),
        ("bot_a,bot_b,wins_a,wins_b / Ash,Birch,12,8 / Ash,Cedar,9,11 / Birch,Cedar,21,9", {}),
        (
            "fighter,opponent,games,win rate,opponent win rate / Ash,Birch,21,60,40 / "
            "Birch,Ash,19,40,60 / Ash,Cedar,20,45,55 / Birch,Cedar,10,90,10 / Birch,Cedar,20,60,40",
            {},
        ),
        (
            "home,away,w,l / Ash,Birch,10,0 / Birch,Ash,8,2 / Ash,Cedar,9,11 / Birch,Cedar,21,9",
            {"separate": True},
        ),
        (
            "winner,loser,count / Ash,Birch,12 / Birch,Ash,8 / Ash,Cedar,9 / Cedar,Ash,11 / "
            "Birch,Cedar,21 / Cedar,Birch,9",
            {},
        ),
    ],
)
def test_one_table_of_counts(file, text, options):
    found = hn.rank(file(lines(text)), bootstrap=0, **options).table
    assert_allclose(found, hn.rank(WINS, counts=True, bootstrap=0).table)


def test_a_cross_tabulation_may_lack_the_unbeaten():
    log = pd.DataFrame({"winner": ["x", "x", "y"], "loser": ["y", "z", "z"]})
    assert hn.rank(pd.crosstab(log.winner, log.loser), counts=True).table.equals(hn.rank(log).table)


BATTLES = "Ash,Birch,{} / Birch,Cedar,{} / Cedar,Ash,{} / Birch,Ash,{}"


@pytest.mark.parametrize(
    ("header", "results", "options"),
    [
        ("model_a,model_b,winner", ("model_a", "model_b", "tie (bothbad)", "model_b"), {}),
        ("model_a,model_b,winner", ("Ash", "Cedar", "Tie", "model_b"), {}),
        ("Model A,Model B,Winner", ("A", "b", "both_bad", "B"), {}),
        ("left,right,winner", ("left", "right", "tie", "right"), {}),
        ("left,right,result", ("W", "L", "D", "L"), {}),
        ("White,Black,Result", ("1-0", "0-1", "1/2-1/2", "0-1"), {}),
        ("white_id,black_id,winner", ("white", "black", "draw", "black"), {}),
        ("player1,player2,winner", ("1", "2", "draw", "2"), {}),
        ("player1,player2,result", ("1", "0", "0.5", "0"), {}),
        ("deck,opponent deck,result", ("W", "L", "D", "Loss"), {}),
        ("hometeam,awayteam,ftr", ("H", "A", "D", "A"), {}),
        ("HomeTeam,AwayTeam,FTHG,FTAG", ("2,0", "0,1", "1,1", "3,4"), {}),
        ("home_team,away_team,away_score,home_score", ("0,2", "1,0", "1,1", "4,3"), {}),
        ("Team 1,Team 2,FT", ("2-0", "0\u20131", "1:1", "3 - 10"), {}),
        (
            "model_a,model_b,winner_model_a,winner_model_b,winner_tie",
            ("1,0,0", "0,1,0", "0,0,1", "0,1,0"),
            {},
        ),
        ("u,v,s,t", ("2,0", "0,1", "1,1", "3,4"), {"sides": ["u", "v"], "scores": ["s", "t"]}),
        ("a,b,vote", ("0", "1", "-1", "1"), {"winner": "vote", "outcomes": (0, 1, -1)}),
    ],
)
def test_one_log(file, header, results, options):
    ranking = hn.rank(file(lines(f"{header} / {BATTLES.format(*results)}")), **options)
    expected = hn.rank(file(lines(",Birch,Cedar / Ash,2-0-0,0-0-1 / Birch,,0-1-0")))
    assert ranking.table.equals(expected.table)


def test_names_are_preferred_to_numbers_and_unused_columns_are_named(file):
    ranking = hn.rank(file(lines("id,model_x,model_y,winner,left,right / 0,7,8,right,Ash,Birch")))
    assert ranking.agents == ("Birch", "Ash")
    assert "Not used: 'id', 'model_x', 'model_y'." in ranking.notes[-1]


def test_agents_may_be_named_as_sides_are(file):
    by_name = "model_a,model_b,winner / B,A,A / C,A,A / B,C,B"
    by_side = "model_a,model_b,winner / B,A,B / C,A,B / B,C,A"
    for text in by_name, by_side:
        assert hn.rank(file(lines(text))).agents == ("A", "B", "C")
    assert hn.rank(file(lines("Player 1,Player 2 / 0.5,0.2 / 0.8,0.5"))).agents[0] == "Player 2"


def test_names_that_differ_in_case_can_be_kept_apart(file):
    path = file(lines("model_a,model_b,winner / x,X,X"))
    assert hn.rank(path, spellings="keep").agents == ("X", "x")


def test_battles_that_both_sides_list_count_once(file):
    path = file(lines("team,opponent,result / x,y,W / y,x,L / x,y,T / y,x,T"))
    assert list(hn.rank(path).table.games) == [2, 2]
    assert list(hn.rank(path, separate=True).table.games) == [4, 4]


def test_fixtures_and_mirrors_are_left_out_and_counted(file):
    ranking = hn.rank(file(lines("home,away,score / x,y,1-0 / y,x, / x,x,2-1")))
    assert list(ranking.table.games) == [1, 1]
    assert "1 row without scores" in ranking.notes[1] and "1 row of an agent" in ranking.notes[2]


def test_cross_tables_of_scores_and_of_wins_draws_and_losses(file):
    scores = hn.rank(file(lines("Home \\ Away,X,Y / x,—,5-0 / y,1-1,—")), scores=True)
    records = hn.rank(file(lines(",x,y / x,,1-1-0 / y,0-1-1,")))
    assert scores.table.equals(records.table) and "wins, ties and losses" in records.notes[0]


def test_ten_games_a_pair_can_be_told_from_a_rate(file):
    path = file(lines(",x,y / x,,6-4 / y,4-6,"))
    assert hn.rank(path).kind == "rates" and "counts=True" in hn.rank(path).notes[-1]
    assert list(hn.rank(path, counts=True).table.games) == [10, 10]


def test_margins(file):
    listed = hn.rank(file(lines("a,b,margin / x,y,2 / z,x,1 / y,z,4")))
    matrix = hn.rank(file(lines(",x,y,z / x,0,2.1,-1 / y,-1.9,0,4 / z,1,-4,0")))
    for ranking in listed, matrix:
        assert_allclose(ranking.table.weight[["x", "y", "z"]], [4 / 7, 1 / 7, 2 / 7])
        assert_allclose(ranking.matrix.loc["x", "y"], 2)
        assert (ranking.table.rating == 0).all()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("model,math,code / x,90,1 / y,50,3 / z,10,2", {}),
        ("Rank,model,Average,math,code / 1,x,45,90%,1 / 2,y,26,50%,3 / 3,z,6,10%,2", {}),
        ("model,maker,math,code / x,p,90,1 / y,q,50,3 / z,r,10,2", {"ignore": ["maker"]}),
        ("id,math,code,Average / x,90,1,0 / y,50,3,1 / z,10,2,2", {}),
        (",model,math,code / 4,x,90,1 / 7,y,50,3 / 9,z,10,2", {}),
        ("model,math,code / x,90 ± 2,9 / y,50,7 / z,10,8", {"lower": "code"}),
        ("model,math,code,easy / x,90,1,5 / y,50,3,5 / z,10,2,5", {}),
        ("model,math,code,new / x,90,1,- / y,50,3,1 / z,10,2,2", {"missing": "skip"}),
        ("task,x,y,z / math,90,50,10 / code,1,3,2", {"tasks": "rows"}),
        ("m,t,s / x,math,90 / y,math,50 / z,math,10 / x,code,1 / z,code,2 / y,code,3", {}),
    ],
)
def test_one_table_of_tasks(file, text, options):
    ranking = hn.rank(file(lines(text)), **{"tasks": True} | options)
    assert_allclose(ranking.matrix.loc[["x", "y", "z"]], [[1, 0], [0.5, 1], [0, 0.5]])
    assert_allclose(ranking.table.weight, [2 / 3, 1 / 3, 0])
    assert_allclose(ranking.table.rating, [2 / 3, 2 / 3, 1 / 6])


def test_a_missing_score_may_count_as_the_worst():
    ranking = hn.rank([[1, np.nan], [2, 5], [3, 7]], tasks=True, missing="worst")
    assert_allclose(ranking.matrix.loc["0"], [0, 0])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("model_a,model_b,winner / x,y,x / x,y,z", {}, "line 3, column 3: the winner 'z' is unk"),
        ("model_a,model_b,winner / x,y,model_a / y,z,x", {}, "line 3, column 3: the winner 'x'"),
        ("model_a,model_b,winner / x,y,x / x,y,", {}, "line 3, column 3: the winner is missing"),
        ("model_a,model_b,winner / x,y,x / x,,x", {}, "line 3, column 2: an agent's name is"),
        ("model_a,model_b,winner / x,y,0 / x,y,1", {}, "line 2, column 3.*outcomes="),
        ("p1,p2,result / x,y,1 / x,y,2 / x,y,0", {}, "line 4, column 3.*outcomes="),
        ("model_a,model_b,winner / x,x,tie", {}, "at least two agents"),
        ("model_a,model_b,winner / x,y,x / y,X,y", {}, "line 3, column 2: 'X' may be 'x'"),
        ("model_a,model_b,winner / x,y,x / y,NaN,y", {}, "line 3, column 2: an agent's name is"),
        (",x,y / x,,.6 / y,.4, / Average,.4,.6", {}, "line 4.*'Average' sums up the others"),
        ("model_a,model_b,winner", {}, "no results"),
        ("model_a,model_b,winner / x,y,x", {"out_of": 10}, "out_of does not apply"),
        ("model_a,model_b,winner / x,y,x", {"winner": "victor"}, "unknown column 'victor'"),
        ("model_a,model_b,winner / x,y,x", {"sides": "model_a"}, "sides needs 2 names"),
        ("model_a,model_b,vote / x,y,x", {}, "which column has the result"),
        ("us,them,vote / x,y,x / y,z,z / x,z,x / z,y,y", {}, "which two columns name the agents"),
        ("home,away,home goals,away goals / x,y,1,", {}, "line 2, column 4: a score is missing"),
        ("home,away,score / x,y,1-0 / y,x,late", {}, "line 3, column 3: 'late' is not a score"),
        ("a,b,rate,games / x,y,.5,3 / y,z,.5,-3", {}, "line 3, column 4: -3 is a negative count"),
        ("a,b,rate,games / x,y,.5,3 / y,z,.5,", {}, "line 3: the count of games is missing"),
        ("a,b,wins,losses,ties,games / x,y,3,2,0,6", {}, "line 2: the record does not add up"),
        ("a,b,rate / x,y,.6 / y,z,.5 / y,x,.7", {}, r"line 2: 'x' has 0.6 .* \(line 4\)"),
        ("a,b,rate,games / x,y,90,10 / y,x,80,12", {}, "line 2.*far from adding up to 100"),
        ("a,b,rate / x,y,.6 / x,y,.5", {}, "line 3: this pair repeats that of line 2"),
        ("a,b,rate / x,y,.6 / y,z,.5 / x,z,7", {}, "line 4: 7 is in doubt.*out_of="),
        ("a,b,rate,opponent rate / x,y,60,40 / y,z,50,50 / x,z,70,70", {}, "line 4, column 4"),
        ("a,b,rate,opponent rate / x,y,70,70", {}, "line 2, column 4"),
        (",x,y / x,0,-2 / y,3,0", {"counts": True}, "line 2, column 3: -2 is a negative count"),
        (",x,y / x,0,12 / y,30,0", {}, "counts=True"),
        (",x,y / x,0,6 / y,4,0", {}, "counts of wins, or rates out of 10"),
        (",x,y,z / x,,3,5 / y,,,2 / z,,,", {}, "is in doubt"),
        (",x,y,z / x,,6,5 / y,4,,8 / z,5,8,", {}, r"line 3, column 4.*\(line 4, column 3\)"),
        (",x,y,z / x,,.6,.5 / y,.4,,1.2 / z,.5,-.2,", {}, "line 3, column 4: 1.2 is not a rate"),
        (",x,y,z / x,0,6,-5 / y,-6,0,8 / z,5,8,0", {}, "margins are far from adding up to 0"),
        (",x,y / x,,5-1 / y,4-1,", {}, "line 2, column 3.*separate=True"),
        (",x,y / x,,5-1 / y,0.2,", {}, "line 3, column 2: 0.2 is a lone number"),
        (",x,y,z / x,,6,good / y,4,,8 / z,5,2,", {}, "line 2, column 4: 'good' is neither"),
        (",x,y,y / x,,6,5 / y,4,,8 / z,5,2,", {}, "two columns are named 'y'"),
        (",x,y,age / x,,6,31 / y,4,,28", {}, "'age' is not among the rows.*ignore="),
        ("model,math,code / x,90,1 / y,50,3", {}, "tasks=True"),
        ("model,math,code / x,90, / y,50,3", {"tasks": True}, "line 2, column 3: 'x' has no score"),
        ("model,a,b,by / x,9,1,p / y,5,3,q", {"tasks": True}, "'p' is not a score.*ignore="),
        ("model,math,code / x,90,1 / y,50,3", {"tasks": True, "counts": True}, "counts does not"),
    ],
)
def test_errors_name_the_place_and_the_cure(file, text, options, message):
    with pytest.raises(hn.InputError, match=message):
        hn.rank(file(lines(text)), **options)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (None, {}),
        ([1, 2], {}),
        ([[0.5]], {}),
        ([[0.5, np.inf], [0, 0.5]], {}),
        (np.full((3, 3), np.nan), {}),
        (np.zeros((3, 3)), {"counts": True}),
        (RATES, {"sides": ("a", "b")}),
        (RATES, {"games": 0}),
        (RATES, {"games": np.ones((2, 2))}),
        (RATES, {"games": "games"}),
        (RATES, {"bootstrap": -1}),
        (RATES, {"tasks": "yes"}),
        (RATES, {"sheet": "one"}),
        (RATES, {"side": "a"}),
        (RATES, {"margins": True, "games": 3}),
    ],
)
def test_bad_arguments(data, options):
    with pytest.raises(hn.InputError):
        hn.rank(data, **options)


def test_the_command_passes_on_its_options(cli, file):
    def agents(text, *options):
        return cli("rank", file(lines(text)), *options, "--bootstrap", 0, "--json")["agents"]

    assert agents("u,v,s,t / x,y,0,1", "--sides", "u", "v", "--scores", "s", "t") == ["y", "x"]
    assert agents("a,b,p,k / x,y,4,9", "--rate", "p", "--games", "k", "--out-of", 5) == ["x", "y"]
    assert agents(",x,y / x,,.4 / y,.6,", "--games", 30) == ["y", "x"]
    assert agents(",x,y / x,,0-5 / y,1-1,", "--scores") == ["y", "x"]
    assert agents("task,x,y / a,1,2 / b,5,3", "--task-rows", "--lower", "b") == ["y", "x"]


@pytest.mark.parametrize(
    "text",
    [
        ",x,y / x,-,60% / y,40%,-",
        ",x,y / x,5-5,6-4 / y,4-6,5-5",
        ",x,y,z / x,.5,.6, / y,.4,.5,.3 / z,,.7,.5",
        "model_a,model_b,winner / x,y,model_a / y,z,tie",
        "home,away,hg,ag / x,y,1,0 / y,z,2,2 / x,z,0,3 / z,y,1,1",
    ],
)
def test_solve_points_matchups_to_rank(cli, file, text):
    assert "hannan rank" in cli("solve", file(lines(text)), status=2)


def test_solve_does_not_pass_off_counts_as_a_ranking(cli, file):
    counts = file(lines(",x,y / x,0,12 / y,30,0"))
    assert "hannan rank" in cli("solve", counts, "--rank", status=2)

from .continuous.allocation import resource_allocation as resource_allocation
from .continuous.oligopoly import bertrand as bertrand
from .continuous.oligopoly import cournot as cournot
from .continuous.oligopoly import grid_cournot as grid_cournot
from .continuous.saddle import saddle as saddle
from .finite.classics import battle_of_the_sexes as battle_of_the_sexes
from .finite.classics import biased_pennies as biased_pennies
from .finite.classics import blotto as blotto
from .finite.classics import chicken as chicken
from .finite.classics import matching_pennies as matching_pennies
from .finite.classics import prisoners_dilemma as prisoners_dilemma
from .finite.classics import random as random
from .finite.classics import rock_paper_scissors as rock_paper_scissors
from .finite.classics import shapley as shapley
from .finite.congestion import congestion as congestion
from .finite.contests import auction as auction
from .finite.contests import grid_bertrand as grid_bertrand
from .finite.logit_bertrand import logit_bertrand as logit_bertrand
from .finite.polymatrix import polymatrix as polymatrix
from .trees.auction import private_auction as private_auction
from .trees.dice import liars_dice as liars_dice
from .trees.goofspiel import goofspiel as goofspiel
from .trees.poker import kuhn as kuhn
from .trees.poker import leduc as leduc

__all__: list[str]

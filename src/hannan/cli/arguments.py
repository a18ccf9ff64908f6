"""The commands and their options. Nothing heavy is imported, so `--help` is instant."""

from __future__ import annotations

import argparse
import importlib

import hannan

_EPILOG = """\
examples:
  hannan play shapley --learner stoltz-lugosi --runs 64 --plot play.png
  hannan solve game.nfg --concept correlated --maximize welfare
  hannan aggregate forecasts.csv --target y --output combined.csv

exit status: 0 done, 1 a sweep's cell failed, 2 bad input or a failed write,
3 not converged"""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print("hannan", hannan.__version__)
        parser.exit()


class _Once(argparse.Action):
    """Stores a value. Argparse's own action would let a second value silently replace it."""

    _given = False

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        options: argparse.Namespace,
        value: object,
        option_string: str | None = None,
    ) -> None:
        if self._given and value != getattr(options, self.dest):
            raise argparse.ArgumentError(self, "given twice, with different values")
        self._given = True
        setattr(options, self.dest, value)


COMMANDS = {
    "play": "let learners play a game over and over",
    "solve": "compute an equilibrium, or the best one",
    "audit": "measure the regrets in a log of play, or check a distribution",
    "audit-prices": "test one seller's log of prices for collusion",
    "replay": "run a learner on a table of losses",
    "aggregate": "combine forecasts",
    "rank": "rank agents from battles, matchups or scores",
    "sweep": "run a study of many plays",
    "convert": "write a game in another format",
    "list": "show the built-in games and learners",
}


def parser(chosen: str | None) -> argparse.ArgumentParser:
    """Every command, with the options of the `chosen` one."""
    top = argparse.ArgumentParser(
        "hannan",
        description="No-regret learning: play repeated games, solve them, and combine forecasts.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module("hannan.cli.commands." + name.replace("-", "_"))
            command.register("action", None, _Once)
            module.add_options(command)
            command.add_argument("--json", action="store_true", help="print one JSON object")
            command.set_defaults(run=module.run)
    return top

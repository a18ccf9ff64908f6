import argparse
import importlib

SECTIONS = [
    *("repeated", "learners", "locking", "markets", "minimax", "nash", "correlated"),
    *(
        "trees",
        "ranking",
        "pricing",
        "forecasts",
        "files",
        "studies",
        "doors",
        "results",
        "commands",
    ),
]


def main():
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Time Hannan and its peers."
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()}")
    print("| Job | Hannan | Peer | Its time | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for section in sections:
        for row in importlib.import_module(f"benchmarks.{section}").rows():
            print(row, flush=True)


if __name__ == "__main__":
    main()

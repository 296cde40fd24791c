"""`python -m agenttape`."""

from agenttape.cli import main

if __name__ == "__main__":
    main(prog_name="agenttape")

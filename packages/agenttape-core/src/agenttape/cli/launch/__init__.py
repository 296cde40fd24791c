"""The parts of `agenttape exec`. All but `python_command` run only in the program's own interpreter."""

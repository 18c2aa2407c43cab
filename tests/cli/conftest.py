import json

import pytest

from knn_studio.__main__ import launch


class Command:
    def __init__(self, capsys):
        self._capsys = capsys

    def text(self, *arguments):
        assert launch([str(argument) for argument in arguments]) == 0
        return self._capsys.readouterr().out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def error(self, *arguments):
        """The one line that bad input gets."""
        assert launch([str(argument) for argument in arguments]) != 0
        printed = self._capsys.readouterr()
        assert (printed.out, printed.err.count("\n")) == ("", 1)
        return printed.err


@pytest.fixture
def cli(capsys):
    return Command(capsys)

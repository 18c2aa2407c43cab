from knn_studio.model.steps import finish
from knn_studio.workflows import compiling


def test_a_cancelled_run_ends_its_process_and_a_whole_one_is_not_repeated(monkeypatch):
    children, start = [], compiling.start_module

    def note(name):
        children.append(start(name))
        return children[-1]

    monkeypatch.setattr(compiling, "start_module", note)
    next(steps := compiling.compile_ahead())
    steps.close()
    for _ in range(2):
        finish(compiling.compile_ahead())
    assert [child.returncode == 0 for child in children] == [False, True]

import shutil

import pytest

from tests.editor.client import Editor


@pytest.fixture(scope="session")
def _running_editor(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOSCA_POTENTIALS_CACHE", str(tmp_path_factory.mktemp("cache")))
        editor = Editor(tmp_path_factory.mktemp("my templates é"))
    yield editor
    assert editor.stop() == 0


@pytest.fixture
def editor(_running_editor):
    """An editor with no file open, in an empty folder with a space in its name. One server serves all the tests."""
    editor = _running_editor
    yield editor
    for name in list(editor.texts):
        editor.close(name)
    editor.configure({})
    editor.outline("nothing.yaml")
    for path in editor.folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    editor.published.clear()
    editor.messages.clear()
    faults, editor.faults[:] = list(editor.faults), []
    assert faults == []

"""Files as each released format wrote them. They are never regenerated: later versions must keep opening them.

Their answers were scripted by the loopback stand-in, under the model name `stand-in`.
"""

import shutil
from pathlib import Path


def test_format_1_opens_whole(project):
    shutil.copytree(Path(__file__).parent / "1", project.path, dirs_exist_ok=True)
    (project.path / "suite.py").rename(project.path / "test_suite.py")
    before = project.files()
    result = project.run("--evalr-prune")
    result.assert_outcomes(passed=6)
    assert result.ret == 0
    assert "have changed" not in result.text
    assert project.files() == before

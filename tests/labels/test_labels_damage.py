import pytest
from pydantic import BaseModel

from pytest_evalr_decision import Dataset, InvalidLabels


class Quality(BaseModel):
    polite: bool


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"input,polite\n<<<<<<< HEAD\na,yes\n=======\na,no\n>>>>>>> other\n", r"labels.csv:2: .*merge conflict"),
        ("input,polite\ncafé,yes\n".encode() + "thé,no\n".encode("cp1252"), "line 3 is not UTF-8"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, data, cause):
    (tmp_path / "labels.csv").write_bytes(data)
    with pytest.raises(InvalidLabels, match=cause):
        Dataset.load(tmp_path / "labels.csv", verdict_type=Quality)

from pathlib import Path

import pytest
from quality import Quality, Turn


@pytest.fixture(scope="session")
def judge(decision_judge):
    return decision_judge(Quality, inputs=Turn, labels=Path(__file__).parent / "labels.csv")

import gc
import weakref

import pytest

from pytest_evalr_decision.common.garbage import rarely_collecting


class Circle:
    def __init__(self):
        self.itself = self


def test_garbage_is_still_collected_and_the_thresholds_come_back():
    usual = gc.get_threshold()
    with pytest.raises(KeyError), rarely_collecting(), rarely_collecting():  # noqa: PT012
        first = weakref.ref(Circle())
        for _ in range(300_000):
            Circle()
        assert first() is None
        raise KeyError
    assert gc.get_threshold() == usual

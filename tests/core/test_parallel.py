import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadsight.core.parallel import read_ahead


@given(st.lists(st.none() | st.integers()))
def test_reading_ahead_changes_nothing(items):
    assert list(read_ahead(iter(items))) == items


def test_the_next_item_is_made_meanwhile_and_its_error_comes_in_turn():
    begun = threading.Event()

    def items():
        yield 1
        begun.set()
        raise OSError("lost")

    ahead = read_ahead(items())
    assert next(ahead) == 1 and begun.wait(30)
    with pytest.raises(OSError, match="lost"):
        next(ahead)

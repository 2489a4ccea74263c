"""For a test that is run on each engine."""

import pytest

BOTH_ENGINES = ["embedded", pytest.param("spark", marks=pytest.mark.slow)]

from itertools import combinations

import numpy as np
import pytest

from crawlround.dedup.bands import band_masks


@pytest.mark.parametrize("distance", range(7))
def test_some_mask_avoids_any_differing_bits(distance):
    """Bits that lie in the same masks are alike, so one of each kind covers every case."""
    masks = band_masks(distance)
    kinds = {sum((mask >> bit & 1) << number for number, mask in enumerate(masks)) for bit in range(64)}
    every_mask = 2 ** len(masks) - 1
    assert all(np.bitwise_or.reduce((0, *bits)) != every_mask for bits in combinations(kinds, distance))
    assert all(-(2**63) <= mask < 2**63 and (mask % 2**64).bit_count() >= 16 for mask in masks)


def test_other_distances_are_refused():
    with pytest.raises(ValueError, match="from 0 to 6"):
        band_masks(7)

"""Masks for finding SimHashes within a Hamming distance by equality alone.

Give each bit a non-zero vector of r + 1 bits, and make one mask for each non-zero vector v: the bits whose vectors have
an odd product with v. Any r vectors are all orthogonal to some v, so some mask avoids any r differing bits, although
each holds over half of all bits (Pagh's covering family). Higher distances would need too many masks that way, so the
hash is first cut in two, and one part or the other is within its share of the distance.
"""

# For each distance, the parts as (bits, differing bits tolerated).
_PARTS = {
    0: [(64, 0)],
    1: [(32, 0), (32, 0)],
    2: [(64, 2)],
    3: [(64, 3)],
    4: [(35, 2), (29, 1)],
    5: [(32, 2), (32, 2)],
    6: [(34, 3), (30, 2)],
}


def band_masks(max_distance: int) -> list[int]:
    """Signed 64-bit masks. Two hashes within the distance are equal under at least one."""
    if max_distance not in _PARTS:
        raise ValueError(f"max_distance must be from 0 to {max(_PARTS)}, not {max_distance}")
    masks = []
    start = 0
    for width, tolerated in _PARTS[max_distance]:
        vectors = 2 ** (tolerated + 1) - 1
        for chosen in range(1, vectors + 1):
            mask = sum(1 << start + bit for bit in range(width) if ((bit % vectors + 1) & chosen).bit_count() % 2)
            masks.append(mask - 2**64 if mask >> 63 else mask)
        start += width
    return masks

import numpy as np
import pyarrow as pa

from gwaspath.io.columns import as_numpy, integers, strings


def test_conversions_by_buffer_equal_arrows_own():
    rng = np.random.default_rng(0)
    for size in (0, 1, 8, 13):
        values, missing = rng.integers(-9, 9, 2 * size, np.int32)[::2], rng.random(size) < 0.4
        assert integers(values, missing) == pa.array(values, pa.int64(), mask=missing)
        texts = ["é" * abs(value) for value in values]
        assert strings(texts) == pa.array(texts, pa.string())
        for array in (values, missing):
            assert as_numpy(pa.array(array)[3:]).tolist() == array[3:].tolist()

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from gwaspath.stats.fdr import q_values


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(1e-300, 1) | st.sampled_from([0.01, 0.5, 1.0]), min_size=1, max_size=50))
def test_q_values_are_scipys(p):
    # Only the order of a multiplication and a division may differ.
    np.testing.assert_allclose(q_values(np.array(p)), false_discovery_control(p), rtol=1e-15)

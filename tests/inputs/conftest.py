import pytest

from tests.reference.small_cohort import numbers, small_cohort


@pytest.fixture
def cohort(tmp_path):
    return small_cohort(tmp_path)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return numbers(small_cohort(tmp_path_factory.mktemp("clean")).study())

"""Conditions under which Python tests are skipped."""

import pytest

from tests.support.user import BUILD

needs_radeon_code = pytest.mark.skipif(
    not (BUILD / "kernels/gfx1201").exists(), reason="built without gfx1201"
)

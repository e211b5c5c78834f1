from tests.drinker.conftest import invent, menu  # noqa: F401

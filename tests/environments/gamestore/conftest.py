from tests.support.browser_lab import lab, module_lab  # noqa: F401

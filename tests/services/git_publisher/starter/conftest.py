from tests.support.visiting import phone, site

__all__ = ["phone", "site"]

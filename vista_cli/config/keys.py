"""API keys from a file."""


def load_keys() -> None:
    """From `.env` in the working folder. Variables that are already set win."""
    from dotenv import load_dotenv

    load_dotenv(".env", encoding="utf-8-sig")

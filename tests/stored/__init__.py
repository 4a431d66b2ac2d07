from pathlib import Path

VERSION_1 = Path(__file__).with_name("version_1")
"""Written by release 0.1.0, with what it made of them. Never write these again."""

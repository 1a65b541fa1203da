"""Where the workflow's own files are, in a checkout and in an installed package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_PACKAGED = PACKAGE / "_project"
PROJECT = _PACKAGED if _PACKAGED.is_dir() else PACKAGE.parents[2]
PROMPTS = PROJECT / "resources/prompts"
DEMO_CONFIG = PROJECT / "config/config.yaml"
VLLM_ENVIRONMENT = Path("resources/vllm")  # in the working folder

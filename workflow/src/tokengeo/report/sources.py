"""The published studies that a report cites."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Publication:
    """A paper or a post."""

    authors: str
    year: int
    title: str
    url: str
    models: str  # those that it studies, with their sizes


MODENBACH = Publication(
    "A. F. Modenbach",
    2026,
    "A geometric relation of the error introduced by sampling a language model's output "
    "distribution to its internal state",
    "https://arxiv.org/abs/2605.04899",
    "Qwen2.5 and Mistral Small, with 32 and 24 billion parameters",
)
WATKINS_AND_BLOOM = Publication(
    "M. Watkins and J. Bloom",
    2023,
    "Linear encoding of character-level information in GPT-J token embeddings",
    "https://www.lesswrong.com/posts/GyaDCzsyQgc48j8t3/"
    "linear-encoding-of-character-level-information-in-gpt-j",
    "GPT-J, with 6 billion parameters",
)

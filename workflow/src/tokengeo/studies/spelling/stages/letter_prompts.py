"""First letters under every edit, the yes/no task and spelling trees."""

from dataclasses import asdict, dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model, per_shard
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.lexicon import Lexicon
from tokengeo.studies.spelling.outputs import LETTER_TRIALS, PRESENCE_TRIALS, TREES
from tokengeo.studies.spelling.probing.properties import first_letter_classes
from tokengeo.studies.spelling.prompting.templates import check_prompts_fit, read_prompt
from tokengeo.studies.spelling.prompting.trials import (
    LetterSamples,
    letter_trials,
    presence_trials,
    sample,
    shard_of,
)


@dataclass(frozen=True)
class Params:
    """What is asked of which tokens, under which edits."""

    seed: int
    dtype: str
    shard: int
    shards: int
    first_letter_prompt: str
    presence_prompt: str
    tree_prompt: str
    samples: LetterSamples
    pushback_k: list[float]
    addition_sizes: list[float]
    examples: list[str]

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        section, samples = config.spelling, config.spelling.samples
        return cls(
            seed=config.seed,
            dtype=config.models[job.model].dtype,
            shard=job.shard,
            shards=section.shards,
            first_letter_prompt=read_prompt(config, "first_letter"),
            presence_prompt=read_prompt(config, "presence"),
            tree_prompt=read_prompt(config, "tree"),
            samples=LetterSamples(
                samples.first_letter, samples.presence, samples.pushback, samples.addition
            ),
            pushback_k=sorted(set(map(float, section.pushback_k))),
            addition_sizes=sorted(set(section.addition_sizes)),
            examples=list(dict.fromkeys(section.examples)),
        )


def run(job: Job, params: Params) -> None:
    from tokengeo.models.erasure import fit_eraser
    from tokengeo.studies.spelling.prompting.asking import (
        ask_first_letter,
        ask_presence,
        open_prompter,
    )
    from tokengeo.studies.spelling.prompting.trees import spelling_trees

    lexicon, seed = Lexicon.of(job), params.seed
    training = lexicon.tokens[lexicon.tokens["roman"] & ~lexicon.tokens["held_out"]]
    classes = first_letter_classes(training).to_numpy(bool).copy()
    editor = lexicon.editor(seed, fit_eraser(lexicon.vectors[training.index], classes))
    prompts = [params.first_letter_prompt, params.presence_prompt, params.tree_prompt]
    ordered = sample(lexicon.tokens, prompts, seed)
    prompter = open_prompter(model_folder(job.path(MODEL)), params.dtype, job.runtime)

    trials = letter_trials(ordered, params.samples, params.pushback_k, params.addition_sizes, seed)
    trials = shard_of(trials, params.shard, params.shards)
    edited = lexicon.edited(trials, editor)
    trials = lexicon.annotate(trials, edited)
    job.write(LETTER_TRIALS, ask_first_letter(prompter, params.first_letter_prompt, trials, edited))

    questions = presence_trials(ordered, params.samples.presence, seed)
    questions = shard_of(questions, params.shard, params.shards)
    unedited = lexicon.edited(questions.assign(edit="none", amount=0.0), editor)
    job.write(PRESENCE_TRIALS, ask_presence(prompter, params.presence_prompt, questions, unedited))

    examples = params.examples[params.shard :: params.shards]
    nodes = spelling_trees(prompter, params.tree_prompt, examples)
    job.write(TREES, [asdict(node) for node in nodes])


STAGE = Stage[SpellingConfig, Params](
    name="letter_prompts",
    jobs=per_shard(per_model(STUDY), lambda config: config.spelling.shards),
    params=Params.from_config,
    run=run,
    version=2,
    check=check_prompts_fit,
)

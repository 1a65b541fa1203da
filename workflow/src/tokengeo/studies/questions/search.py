"""The questions study as the swap search sees it."""

from tokengeo.forks.study import ForkStudy
from tokengeo.studies.questions.asking import QuestionAsking
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS, PROMPTS, QUESTIONS
from tokengeo.studies.questions.stages.read_questions import preview_questions
from tokengeo.studies.questions.task import QuestionTask

PROMPT_TOKENS = 300  # a guess for time limits, which the completions dominate

SEARCH = ForkStudy[QuestionsConfig](
    name=STUDY,
    rule_prefix="questions_",
    task=QuestionTask.from_config,
    task_module=QuestionTask.__module__,
    problems=QUESTIONS,
    asking=QuestionAsking.from_config,
    prompts=PROMPTS,
    preview_problems=preview_questions,
    outputs=FORKS,
    search=lambda config: config.questions.search,
    branches=lambda config: config.questions,
    sampling=lambda config: config.questions.sampling,
    samples_base=lambda config: config.questions.base == "sampled",
    steering=lambda config: config.questions.steering,
    prompt_tokens=lambda config: PROMPT_TOKENS,
    how_to_shorten="Lower questions.max_new_tokens, or shorten the longest question.",
)

# The swap search of the chess study, on the user's own questions.

from tokengeo.studies.questions import galleries as questions_galleries, outputs as questions
from tokengeo.studies.questions.claims import outputs as questions_claims
from tokengeo.studies.questions.search import SEARCH


rule write_prompts:
    """What a model is asked, in shards."""
    input:
        **reads("write_prompts"),
    output:
        **writes("write_prompts", prompts=questions.PROMPTS),
    log:
        log_of("write_prompts"),
    benchmark:
        benchmark_of("write_prompts")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("write_prompts"),
    shell:
        RUN_STAGE


rule read_questions:
    """The questions with their truths, in shards."""
    input:
        **reads("read_questions"),
    output:
        **writes("read_questions", questions=questions.QUESTIONS),
    log:
        log_of("read_questions"),
    benchmark:
        benchmark_of("read_questions")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("read_questions"),
    shell:
        RUN_STAGE


rule questions_shard_completions:
    """The base completions and, if they are greedy, the swap search."""
    input:
        **reads(
            "questions_shard_completions",
            model=MODEL,
            server=SERVER,
            prompts=questions.PROMPTS,
            waits_for=MODEL_GATES,
        ),
    output:
        **writes(
            "questions_shard_completions",
            greedy=questions.FORKS.greedy,
            swaps=questions.FORKS.swaps,
        ),
    log:
        log_of("questions_shard_completions", questions.FORKS.cost),
    benchmark:
        benchmark_of("questions_shard_completions")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model(
            "questions_shard_completions",
            tokens=SEARCH.completion_tokens,
            uses_backend=True,
            piloted_seconds=piloted_search(SEARCH),
        ),
    params:
        job=job_of("questions_shard_completions"),
    shell:
        RUN_STAGE


rule questions_parse_answers:
    """Read the answers, and decide which swaps are significant."""
    input:
        **reads(
            "questions_parse_answers",
            questions=questions.QUESTIONS,
            greedy=questions.FORKS.greedy,
            swaps=questions.FORKS.swaps,
        ),
    output:
        **writes(
            "questions_parse_answers",
            answers=questions.FORKS.answers,
            agreement=questions.FORKS.agreement,
        ),
    log:
        log_of("questions_parse_answers"),
    benchmark:
        benchmark_of("questions_parse_answers")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("questions_parse_answers"),
    shell:
        RUN_STAGE


rule grade_answers:
    """Set the answers against the truths."""
    input:
        **reads(
            "grade_answers",
            questions=questions.QUESTIONS,
            greedy=questions.FORKS.greedy,
            answers=questions.FORKS.answers,
        ),
    output:
        **writes(
            "grade_answers", questions=questions.GRADED_QUESTIONS, swaps=questions.GRADED_SWAPS
        ),
    log:
        log_of("grade_answers"),
    benchmark:
        benchmark_of("grade_answers")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("grade_answers"),
    shell:
        RUN_STAGE


rule questions_sample_continuations:
    """Sample along each base completion, wherever its curve and its forks need it most."""
    input:
        **reads(
            "questions_sample_continuations",
            model=MODEL,
            server=SERVER,
            prompts=questions.PROMPTS,
            greedy=questions.FORKS.greedy,
            waits_for=MODEL_GATES,
        ),
    output:
        **writes(
            "questions_sample_continuations",
            steps=questions.CURVES.steps,
            samples=questions.CURVES.samples,
        ),
    log:
        log_of("questions_sample_continuations"),
    benchmark:
        benchmark_of("questions_sample_continuations")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model(
            "questions_sample_continuations", tokens=SEARCH.sampling_tokens, uses_backend=True
        ),
    params:
        job=job_of("questions_sample_continuations"),
    shell:
        RUN_STAGE


rule questions_estimate_curves:
    """Read the samples' answers, estimate each curve, and confirm its forks."""
    input:
        **reads(
            "questions_estimate_curves",
            questions=questions.QUESTIONS,
            greedy=questions.FORKS.greedy,
            steps=questions.CURVES.steps,
            samples=questions.CURVES.samples,
        ),
    output:
        **writes(
            "questions_estimate_curves",
            curve=questions.CURVES.curve,
            alternatives=questions.CURVES.alternatives,
            forks=questions.CURVES.forks,
            fork_samples=questions.CURVES.fork_samples,
            sentences=questions.CURVES.sentences,
            settled=questions.CURVES.settled,
        ),
    log:
        log_of("questions_estimate_curves"),
    benchmark:
        benchmark_of("questions_estimate_curves")
    conda:
        CONDA
    resources:
        **on_cpu(minutes=120),
    params:
        job=job_of("questions_estimate_curves"),
    shell:
        RUN_STAGE


rule questions_branch_activations:
    """z, both residuals and the charge's gradient at every swap, so that later stages need no model."""
    input:
        **reads(
            "questions_branch_activations",
            model=MODEL,
            greedy=questions.FORKS.greedy,
            swaps=questions.FORKS.swaps,
            waits_for=MODEL_GATES,
        ),
    output:
        **writes("questions_branch_activations", activations=questions.FORKS.activations),
    log:
        log_of("questions_branch_activations"),
    benchmark:
        benchmark_of("questions_branch_activations")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model(
            "questions_branch_activations", tokens=SEARCH.activation_tokens, only_reads=True
        ),
    params:
        job=job_of("questions_branch_activations"),
    shell:
        RUN_STAGE


rule questions_transport:
    """Blurriness and |q| for every swap, and q itself for the significant ones."""
    input:
        **reads(
            "questions_transport",
            answers=questions.FORKS.answers,
            activations=questions.FORKS.activations,
        ),
    output:
        **writes("questions_transport", holonomy=questions.FORKS.holonomy, q=questions.FORKS.q),
    log:
        log_of("questions_transport"),
    benchmark:
        benchmark_of("questions_transport")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("questions_transport"),
    shell:
        RUN_STAGE


rule questions_plan_steering:
    """The directions to add to the residual at a few swaps."""
    input:
        **reads("questions_plan_steering", activations=questions.FORKS.activations),
    output:
        **writes("questions_plan_steering", plan=questions.FORKS.steering_plan),
    log:
        log_of("questions_plan_steering"),
    benchmark:
        benchmark_of("questions_plan_steering")
    conda:
        CONDA
    resources:
        **briefly_on_cpu("questions_plan_steering"),
    params:
        job=job_of("questions_plan_steering"),
    shell:
        RUN_STAGE


rule questions_steer:
    """Completions with each planned direction added to the greedy token's residual."""
    input:
        **reads(
            "questions_steer",
            model=MODEL,
            prompts=questions.PROMPTS,
            greedy=questions.FORKS.greedy,
            plan=questions.FORKS.steering_plan,
            waits_for=MODEL_GATES,
        ),
    output:
        **writes("questions_steer", steered=questions.FORKS.steered),
    log:
        log_of("questions_steer"),
    benchmark:
        benchmark_of("questions_steer")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("questions_steer", tokens=SEARCH.steering_tokens),
    params:
        job=job_of("questions_steer"),
    shell:
        RUN_STAGE


rule judge_questions:
    """The verdicts on the claims about the user's questions, and the tables of q."""
    input:
        **reads(
            "judge_questions",
            questions=questions.QUESTIONS,
            greedy=questions.FORKS.greedy,
            answers=questions.FORKS.answers,
            activations=questions.FORKS.activations,
            holonomy=questions.FORKS.holonomy,
            q=questions.FORKS.q,
            steered=questions.FORKS.steered,
            geometry=questions.STATE.geometry,
            alternatives=questions.CURVES.alternatives,
        ),
    output:
        **writes(
            "judge_questions",
            claims=questions_claims.VERDICTS,
            ablations=questions_claims.ABLATIONS,
            picture=questions_claims.PICTURE,
            components=questions_claims.Q_COMPONENTS,
        ),
    log:
        log_of("judge_questions"),
    benchmark:
        benchmark_of("judge_questions")
    conda:
        CONDA
    resources:
        **on_cpu(minutes=60),
    params:
        job=job_of("judge_questions"),
    shell:
        RUN_STAGE


rule questions_step_states:
    """The residuals and the geometry's vectors at every step of the base completions."""
    input:
        **reads(
            "questions_step_states",
            model=MODEL,
            greedy=questions.FORKS.greedy,
            waits_for=MODEL_GATES,
        ),
    output:
        **writes("questions_step_states", states=questions.STATE.states),
    log:
        log_of("questions_step_states"),
    benchmark:
        benchmark_of("questions_step_states")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("questions_step_states", tokens=SEARCH.activation_tokens, only_reads=True),
    params:
        job=job_of("questions_step_states"),
    shell:
        RUN_STAGE


rule questions_step_geometry:
    """Blurriness and |q| at every step of the base completions."""
    input:
        **reads("questions_step_geometry", states=questions.STATE.states),
    output:
        **writes("questions_step_geometry", geometry=questions.STATE.geometry),
    log:
        log_of("questions_step_geometry"),
    benchmark:
        benchmark_of("questions_step_geometry")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("questions_step_geometry"),
    shell:
        RUN_STAGE


rule questions_probe_curves:
    """How well each stored layer predicts the curves of held-out questions."""
    input:
        **reads(
            "questions_probe_curves",
            states=questions.STATE.states,
            geometry=questions.STATE.geometry,
            curve=questions.CURVES.curve,
        ),
    output:
        **writes(
            "questions_probe_curves",
            probed=questions.STATE.probed_curve,
            scores=questions.STATE.curve_probe,
        ),
    log:
        log_of("questions_probe_curves"),
    benchmark:
        benchmark_of("questions_probe_curves")
    conda:
        CONDA
    threads: several_cores
    resources:
        **on_cpu(minutes=60),
    params:
        job=job_of("questions_probe_curves"),
    shell:
        RUN_STAGE


rule questions_fork_predictors:
    """How well the state, the geometry and cheaper predictors find the forks of held-out questions."""
    input:
        **reads(
            "questions_fork_predictors",
            greedy=questions.FORKS.greedy,
            states=questions.STATE.states,
            geometry=questions.STATE.geometry,
            probed=questions.STATE.probed_curve,
            curve=questions.CURVES.curve,
            alternatives=questions.CURVES.alternatives,
        ),
    output:
        **writes("questions_fork_predictors", predictors=questions.STATE.predictors),
    log:
        log_of("questions_fork_predictors"),
    benchmark:
        benchmark_of("questions_fork_predictors")
    conda:
        CONDA
    resources:
        **on_cpu(minutes=60),
    params:
        job=job_of("questions_fork_predictors"),
    shell:
        RUN_STAGE


rule questions_summary:
    """One model's curves, forks, answers and flips in numbers."""
    input:
        **reads(
            "questions_summary",
            questions=questions.QUESTIONS,
            swaps=questions.FORKS.swaps,
            answers=questions.FORKS.answers,
            agreement=questions.FORKS.agreement,
            holonomy=questions.FORKS.holonomy,
            graded_questions=questions.GRADED_QUESTIONS,
            graded_swaps=questions.GRADED_SWAPS,
            alternatives=questions.CURVES.alternatives,
            settled=questions.CURVES.settled,
        ),
    output:
        **writes("questions_summary", summary=questions.SUMMARY),
    log:
        log_of("questions_summary"),
    benchmark:
        benchmark_of("questions_summary")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("questions_summary"),
    shell:
        RUN_STAGE


rule questions_explorer_data:
    """What the report's explorer shows of one model's curves, forks and flips."""
    input:
        **reads(
            "questions_explorer_data",
            questions=questions.QUESTIONS,
            greedy=questions.FORKS.greedy,
            swaps=questions.FORKS.swaps,
            answers=questions.FORKS.answers,
            graded_swaps=questions.GRADED_SWAPS,
            activations=questions.FORKS.activations,
            holonomy=questions.FORKS.holonomy,
            components=questions_claims.Q_COMPONENTS,
            steps=questions.CURVES.steps,
            curve=questions.CURVES.curve,
            alternatives=questions.CURVES.alternatives,
            forks=questions.CURVES.forks,
            fork_samples=questions.CURVES.fork_samples,
            sentences=questions.CURVES.sentences,
            settled=questions.CURVES.settled,
        ),
    output:
        **writes("questions_explorer_data", explorer=questions.EXPLORER),
    log:
        log_of("questions_explorer_data"),
    benchmark:
        benchmark_of("questions_explorer_data")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("questions_explorer_data"),
    shell:
        RUN_STAGE


rule questions_geometry_figures:
    """Fork predictors, and the plots of q."""
    input:
        **reads("questions_geometry_figures", tables=questions_galleries.GEOMETRY.tables),
    output:
        **writes("questions_geometry_figures", pictures=questions_galleries.GEOMETRY.pictures),
    log:
        log_of("questions_geometry_figures"),
    benchmark:
        benchmark_of("questions_geometry_figures")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("questions_geometry_figures"),
    shell:
        RUN_STAGE

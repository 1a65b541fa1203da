# Letter probes on the embeddings, prompts with edited embeddings, and the probes of each checkpoint.

from tokengeo.studies.spelling import galleries as spelling_galleries, outputs as spelling
from tokengeo.studies.spelling import workload as spelling_workload
from tokengeo.studies.spelling.analysis import outputs as spelling_analysis
from tokengeo.studies.spelling.checkpoints import outputs as checkpoint
from tokengeo.studies.spelling.claims import outputs as spelling_claims
from tokengeo.studies.spelling.lexicon import LEXICON


rule vocabulary:
    """The vocabulary and its embeddings, so that the letter probes need no model."""
    input:
        **reads("vocabulary", model=MODEL, waits_for=setup.WEIGHTS_FETCHED),
    output:
        **writes("vocabulary", tokens=spelling.TOKENS, embeddings=spelling.EMBEDDINGS),
    log:
        log_of("vocabulary"),
    benchmark:
        benchmark_of("vocabulary")
    conda:
        CONDA
    resources:
        **on_cpu(gigabytes=16),
    params:
        job=job_of("vocabulary"),
    shell:
        RUN_STAGE


rule letter_probes:
    """The 26 first-letter probes, whose directions the edits follow."""
    input:
        **reads("letter_probes", tokens=spelling.TOKENS, embeddings=spelling.EMBEDDINGS),
    output:
        **writes("letter_probes", probes=spelling.LETTER_PROBES, scores=spelling.LETTER_SCORES),
    log:
        log_of("letter_probes"),
    benchmark:
        benchmark_of("letter_probes")
    conda:
        CONDA
    threads: several_cores
    resources:
        **on_cpu(minutes=60, gigabytes=16),
    params:
        job=job_of("letter_probes"),
    shell:
        RUN_STAGE


rule property_probes:
    """Probes for letter presence and the further properties, each beside random embeddings."""
    input:
        **reads("property_probes", tokens=spelling.TOKENS, embeddings=spelling.EMBEDDINGS),
    output:
        **writes("property_probes", scores=spelling.PROPERTY_SCORES),
    log:
        log_of("property_probes"),
    benchmark:
        benchmark_of("property_probes")
    conda:
        CONDA
    threads: several_cores
    resources:
        **on_cpu(minutes=120, gigabytes=16),
    params:
        job=job_of("property_probes"),
    shell:
        RUN_STAGE


rule letter_prompts:
    """First letters under every edit, the yes/no task and spelling trees."""
    input:
        **reads("letter_prompts", model=MODEL, lexicon=LEXICON, waits_for=MODEL_GATES),
    output:
        **writes(
            "letter_prompts",
            letters=spelling.LETTER_TRIALS,
            presence=spelling.PRESENCE_TRIALS,
            trees=spelling.TREES,
        ),
    log:
        log_of("letter_prompts"),
    benchmark:
        benchmark_of("letter_prompts")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("letter_prompts", tokens=spelling_workload.letter_shard_tokens),
    params:
        job=job_of("letter_prompts"),
    shell:
        RUN_STAGE


rule long_token_prompts:
    """First letters of long tokens under pushback, and with a further letter erased."""
    input:
        **reads("long_token_prompts", model=MODEL, lexicon=LEXICON, waits_for=MODEL_GATES),
    output:
        **writes("long_token_prompts", trials=spelling.LONG_TOKEN_TRIALS),
    log:
        log_of("long_token_prompts"),
    benchmark:
        benchmark_of("long_token_prompts")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("long_token_prompts", tokens=spelling_workload.long_token_job_tokens),
    params:
        job=job_of("long_token_prompts"),
    shell:
        RUN_STAGE


rule define_tokens:
    """Definitions of edited, ordinary and unusual tokens."""
    input:
        **reads(
            "define_tokens",
            model=MODEL,
            lexicon=LEXICON,
            letter_trials=every_shard(spelling.LETTER_TRIALS),
            waits_for=MODEL_GATES,
        ),
    output:
        **writes("define_tokens", trials=spelling.DEFINITION_TRIALS),
    log:
        log_of("define_tokens"),
    benchmark:
        benchmark_of("define_tokens")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("define_tokens", tokens=spelling_workload.definition_shard_tokens),
    params:
        job=job_of("define_tokens"),
    shell:
        RUN_STAGE


rule define_glitch_tokens:
    """Definitions of the post's glitch tokens, for a model that has GPT-J's vocabulary."""
    input:
        **reads("define_glitch_tokens", model=MODEL, lexicon=LEXICON, waits_for=MODEL_GATES),
    output:
        **writes("define_glitch_tokens", definitions=spelling.GLITCH_DEFINITIONS),
    log:
        log_of("define_glitch_tokens"),
    benchmark:
        benchmark_of("define_glitch_tokens")
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("define_glitch_tokens", tokens=spelling_workload.glitch_job_tokens),
    params:
        job=job_of("define_glitch_tokens"),
    shell:
        RUN_STAGE


rule fetch_sentence_model:
    """Download the model that compares definitions, and record exactly which it is."""
    input:
        **reads("fetch_sentence_model"),
    output:
        **writes("fetch_sentence_model", model=spelling.SENTENCE_MODEL),
    log:
        log_of("fetch_sentence_model"),
    benchmark:
        benchmark_of("fetch_sentence_model")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("fetch_sentence_model"),
    shell:
        RUN_STAGE


rule compare_definitions:
    """How much of a token's own definition survives each edit."""
    input:
        **reads(
            "compare_definitions", model=spelling.SENTENCE_MODEL, trials=spelling.DEFINITION_TRIALS
        ),
    output:
        **writes("compare_definitions", definitions=spelling.DEFINITIONS),
    log:
        log_of("compare_definitions"),
    benchmark:
        benchmark_of("compare_definitions")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("compare_definitions"),
    shell:
        RUN_STAGE


rule spelling_tables:
    """The table behind each spelling figure of one model, and the model's summary."""
    input:
        **reads(
            "spelling_tables",
            lexicon=LEXICON,
            letter_scores=spelling.LETTER_SCORES,
            property_scores=spelling.PROPERTY_SCORES,
            letter_trials=spelling.LETTER_TRIALS,
            long_token_trials=spelling.LONG_TOKEN_TRIALS,
            definitions=spelling.DEFINITIONS,
            glitch_definitions=spelling.GLITCH_DEFINITIONS,
            presence_trials=spelling.PRESENCE_TRIALS,
            trees=spelling.TREES,
        ),
    output:
        **writes(
            "spelling_tables",
            tables=spelling_galleries.RESULTS.tables,
            lookup=spelling_analysis.LOOKUP,
            summary=spelling_analysis.SUMMARY,
        ),
    log:
        log_of("spelling_tables"),
    benchmark:
        benchmark_of("spelling_tables")
    conda:
        CONDA
    resources:
        **on_cpu(gigabytes=16),
    params:
        job=job_of("spelling_tables"),
    shell:
        RUN_STAGE


rule judge_spelling:
    """The verdicts on the spelling claims."""
    input:
        **reads(
            "judge_spelling",
            model=MODEL,
            lexicon=LEXICON,
            letter_scores=spelling.LETTER_SCORES,
            property_scores=spelling.PROPERTY_SCORES,
            letter_trials=spelling.LETTER_TRIALS,
            long_token_trials=spelling.LONG_TOKEN_TRIALS,
            definitions=spelling.DEFINITIONS,
            glitch_definitions=spelling.GLITCH_DEFINITIONS,
            first_switch=spelling_claims.FIRST_SWITCH,
            nearest_tokens=spelling_claims.NEAREST_TOKENS,
            presence_prompt=spelling_claims.PRESENCE_PROMPT,
        ),
    output:
        **writes("judge_spelling", claims=spelling_claims.VERDICTS),
    log:
        log_of("judge_spelling"),
    benchmark:
        benchmark_of("judge_spelling")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("judge_spelling"),
    shell:
        RUN_STAGE


rule spelling_figures:
    """Letter probes, prompts, edits and definitions."""
    input:
        **reads("spelling_figures", tables=spelling_galleries.RESULTS.tables),
    output:
        **writes("spelling_figures", pictures=spelling_galleries.RESULTS.pictures),
    log:
        log_of("spelling_figures"),
    benchmark:
        benchmark_of("spelling_figures")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("spelling_figures"),
    shell:
        RUN_STAGE


rule fetch_checkpoint:
    """Fetch a checkpoint's config and tokenizer, and record exactly which checkpoint it is."""
    input:
        **reads("fetch_checkpoint"),
    output:
        **writes("fetch_checkpoint", record=checkpoint.CHECKPOINT, tokens=checkpoint.ROMAN_TOKENS),
    log:
        log_of("fetch_checkpoint"),
    benchmark:
        benchmark_of("fetch_checkpoint")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("fetch_checkpoint"),
    shell:
        RUN_STAGE


rule fetch_embeddings:
    """Download the one weight file that holds a checkpoint's embedding matrix."""
    input:
        **reads("fetch_embeddings", record=checkpoint.CHECKPOINT),
    output:
        **writes("fetch_embeddings", fetched=checkpoint.EMBEDDINGS_FETCHED),
    log:
        log_of("fetch_embeddings"),
    benchmark:
        benchmark_of("fetch_embeddings")
    priority: 10
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("fetch_embeddings"),
    shell:
        RUN_STAGE


rule checkpoint_probes:
    """Train and score letter probes on one checkpoint's embedding matrix, with no model loaded."""
    input:
        **reads(
            "checkpoint_probes",
            record=checkpoint.CHECKPOINT,
            tokens=checkpoint.ROMAN_TOKENS,
            waits_for=checkpoint.EMBEDDINGS_FETCHED,
        ),
    output:
        **writes("checkpoint_probes", scores=checkpoint.SCORES, probes=checkpoint.PROBES),
    log:
        log_of("checkpoint_probes"),
    benchmark:
        benchmark_of("checkpoint_probes")
    conda:
        CONDA
    threads: several_cores
    resources:
        **on_cpu(minutes=120, gigabytes=16),
    params:
        job=job_of("checkpoint_probes"),
    shell:
        RUN_STAGE


rule checkpoint_table:
    """The scores of one model's checkpoints, in the order listed."""
    input:
        **reads("checkpoint_table", tokens=checkpoint.ROMAN_TOKENS, scores=checkpoint.SCORES),
    output:
        **writes("checkpoint_table", table=checkpoint.LETTER_KNOWLEDGE),
    log:
        log_of("checkpoint_table"),
    benchmark:
        benchmark_of("checkpoint_table")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("checkpoint_table"),
    shell:
        RUN_STAGE


rule gather_probes:
    """The letter probes' scores for every model and checkpoint, in one table."""
    input:
        **reads("gather_probes", tables=checkpoint.LETTER_KNOWLEDGE),
    output:
        **writes("gather_probes", table=checkpoint.ALL_MODELS),
    log:
        log_of("gather_probes"),
    benchmark:
        benchmark_of("gather_probes")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("gather_probes"),
    shell:
        RUN_STAGE


rule checkpoint_figure:
    """Letter knowledge across checkpoints."""
    input:
        **reads("checkpoint_figure", tables=spelling_galleries.CHECKPOINTS.tables),
    output:
        **writes("checkpoint_figure", pictures=spelling_galleries.CHECKPOINTS.pictures),
    log:
        log_of("checkpoint_figure"),
    benchmark:
        benchmark_of("checkpoint_figure")
    conda:
        CONDA
    resources:
        **on_cpu(),
    params:
        job=job_of("checkpoint_figure"),
    shell:
        RUN_STAGE

# Getting a model and a machine ready. A gate checks or prepares the machine, and gives no result.

from tokengeo.setup import outputs as setup
from tokengeo.setup.outputs import MODEL, MODEL_GATES, SERVER


rule fetch_model:
    """Fetch a model's config and tokenizer, and record exactly which model it is."""
    input:
        **reads("fetch_model", trained=setup.TRAINED_MODEL),
    output:
        **writes("fetch_model", model=MODEL),
    log:
        log_of("fetch_model"),
    benchmark:
        benchmark_of("fetch_model")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("fetch_model"),
    shell:
        RUN_STAGE


rule ask_server:
    """Record what a running server says of its model."""
    input:
        **reads("ask_server"),
    output:
        **writes("ask_server", server=SERVER),
    log:
        log_of("ask_server"),
    benchmark:
        benchmark_of("ask_server")
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("ask_server"),
    shell:
        RUN_STAGE


rule build_vllm:
    """Build vLLM's environment where there is a network, unless the config names the site's."""
    input:
        **reads("build_vllm"),
    output:
        **writes("build_vllm", ready=setup.VLLM_READY),
    log:
        log_of("build_vllm"),
    benchmark:
        benchmark_of("build_vllm")
    priority: 10
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("build_vllm"),
    shell:
        RUN_STAGE


rule check_hardware:
    """Try a miniature of the model on the GPUs that its jobs will get, before it is downloaded."""
    input:
        **reads(
            "check_hardware", model=MODEL, trained=setup.TRAINED_MODEL, waits_for=setup.VLLM_READY
        ),
    output:
        **writes("check_hardware", findings=setup.HARDWARE_CHECKED),
    log:
        log_of("check_hardware"),
    benchmark:
        benchmark_of("check_hardware")
    priority: 10
    conda:
        CONDA
    threads: several_cores
    resources:
        **with_model("check_hardware", tokens=lambda config: 0, miniature=True),
    params:
        job=job_of("check_hardware"),
    shell:
        RUN_STAGE


rule fetch_weights:
    """Download a model's weights, so that compute nodes need no network."""
    input:
        **reads(
            "fetch_weights",
            model=MODEL,
            trained=setup.TRAINED_MODEL,
            waits_for=setup.HARDWARE_CHECKED,
        ),
    output:
        **writes("fetch_weights", fetched=setup.WEIGHTS_FETCHED),
    log:
        log_of("fetch_weights"),
    benchmark:
        benchmark_of("fetch_weights")
    priority: 10
    localrule: True
    conda:
        CONDA
    params:
        job=job_of("fetch_weights"),
    shell:
        RUN_STAGE
